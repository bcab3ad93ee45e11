// Functions of C, C++ and shared libraries, called through libffi on fenced memory.
#include <ffi.h>
#include <fmt/core.h>
#include <sys/utsname.h>
#include <algorithm>
#include <array>
#include <bit>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/engine.h"
#include "conformance/targets/adapters/host/library.h"
#include "conformance/targets/devices/fenced_memory.h"
#include "conformance/targets/devices/float_controls.h"

namespace ulpine {
namespace {

using Memory = std::map<BufferId, FencedMemory>;

std::byte* addressOf(const Memory& memory, const Region& region) {
  return memory.at(region.buffer).data() + region.offset;
}

ffi_type* ffiTypeOf(const Argument& argument) {
  if (argument.kind == Argument::Kind::local)
    throw InputError(argument.where + ": only OpenCL has local memory");
  if (argument.kind != Argument::Kind::value) return &ffi_type_pointer;
  const Value& value = argument.values.front();
  if (value.kind == Value::Kind::floating)
    return value.bytes == 4 ? &ffi_type_float : &ffi_type_double;
  const std::array signedTypes{&ffi_type_sint8, &ffi_type_sint16, &ffi_type_sint32,
                               &ffi_type_sint64};
  const std::array unsignedTypes{&ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint32,
                                 &ffi_type_uint64};
  return (value.kind == Value::Kind::signedInteger ? signedTypes : unsignedTypes)
      .at(std::countr_zero(value.bytes));
}

class HostFunction final : public Program {
 public:
  HostFunction(const Pass& pass, void* address, const Memory& memory)
      : pass_(pass), address_(address), memory_(memory) {
    for (const Argument& argument : pass.args) types_.push_back(ffiTypeOf(argument));
    if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, types_.size(), &ffi_type_void, types_.data()) !=
        FFI_OK) {
      throw InputError(pass.where("args") + ": libffi cannot call a function with these arguments");
    }
  }

  void run(const Invocation& invocation) override {
    const std::size_t count = pass_.args.size();
    std::vector<std::vector<std::byte>> contents(count);
    std::vector<void*> pointers(count), slots(count);
    for (std::size_t i = 0; i < count; ++i) {
      const Argument& argument = pass_.args[i];
      contents[i] = pack(argument.values, invocation.variables);
      if (argument.kind == Argument::Kind::packed) pointers[i] = contents[i].data();
      if (argument.kind == Argument::Kind::buffer)
        pointers[i] = addressOf(memory_, invocation.buffers.at(argument.name));
      slots[i] = argument.kind == Argument::Kind::value ? static_cast<void*>(contents[i].data())
                                                        : static_cast<void*>(&pointers[i]);
    }
    const FloatControls controls;
    ffi_call(&interface_, FFI_FN(address_), nullptr, slots.data());
    controls.requireUnchanged();
  }

 private:
  const Pass& pass_;
  void* address_;
  const Memory& memory_;
  std::vector<ffi_type*> types_;
  ffi_cif interface_;
};

class HostEngine final : public Engine {
 public:
  DeviceInfo info() const override {
    utsname system{};
    uname(&system);
    // Plain code has no device to start, so a short silence already means a hang.
    return {.name = fmt::format("the host ({})", system.machine),
            .profile = "ieee",
            .fenced = true,
            .patience = allCompiled_ ? 4 : DeviceInfo().patience};
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    memory_.try_emplace(nextId_, bytes, options.fence);
    return nextId_++;
  }
  void release(BufferId buffer) override { memory_.erase(buffer); }
  void upload(const Region& to, const std::byte* from) override {
    std::copy_n(from, to.bytes, addressOf(memory_, to));
  }
  void download(const Region& from, std::byte* to) override {
    std::copy_n(addressOf(memory_, from), from.bytes, to);
  }
  void finish() override {}

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) override {
    const Library& library = loadLibrary(pass);
    allCompiled_ = allCompiled_ && library.compiled;
    const std::string entry = pass.entry.empty() ? conventionalEntry(kernel) : pass.entry;
    if (library.functions.count(entry) > 1) {
      throw InputError(
          fmt::format("{}: '{}' is overloaded; wrap the one to judge in a function of its own",
                      pass.where("entry"), entry));
    }
    if (!library.functions.contains(entry)) {
      std::vector<std::string> exported;
      for (const auto& [name, address] : library.functions) exported.push_back(name);
      throw InputError(fmt::format("{}: {} (a static function is not exported)",
                                   pass.where("entry"), unknownName("function", entry, exported)));
    }
    return std::make_unique<HostFunction>(pass, library.functions.find(entry)->second, memory_);
  }

 private:
  Memory memory_;
  BufferId nextId_ = 0;
  bool allCompiled_ = true;
};

const EngineKind host(
    {".c", ".cpp", ".cc", ".cxx", ".so"}, {"include", "defines", "flags", "link", "args"},
    [](const std::string& selector) -> std::unique_ptr<Engine> {
      if (!selector.empty()) throw InputError("host code has no device '" + selector + "'");
      return std::make_unique<HostEngine>();
    },
    traceLibrary);

}  // namespace
}  // namespace ulpine

// Shaders in WGSL, through wgpu. Buffers live here, and each dispatch sends what it binds.
#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "conformance/adapters/compiler.h"
#include "conformance/adapters/engine.h"
#include "conformance/adapters/wgsl/interface.h"
#include "conformance/adapters/wgsl/loop_watch.h"
#include "conformance/errors.h"

namespace ulpine::wgsl {
namespace {

using Bytes = std::vector<std::byte>;
using Memory = std::map<BufferId, Bytes>;

/// WGSL lets an access past a binding's end touch any other element, or none, and devices differ.
/// Binding this much of what follows a tensor turns it into a stray access, which is always seen.
constexpr std::size_t marginBytes = 256;

std::size_t wholeWords(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

/// wgpu's message without its preamble, and with the user's files for its "wgsl:LINE:COLUMN".
std::string located(const Rejected& error, const Source& source) {
  std::string text = error.what();
  if (const std::size_t call = text.find("In wgpu"); call != std::string::npos)
    text.erase(0, text.find_first_not_of(" \n", text.find('\n', call)));
  const std::string arrow = "┌─ ";
  for (std::size_t at = 0; (at = text.find(arrow, at)) != std::string::npos;) {
    at += arrow.size();
    const std::size_t line = text.find(':', at) + 1, end = text.find(':', line);
    text.replace(at, end - at, source.where(std::strtoul(&text[line], nullptr, 10)));
  }
  return excerptOf(text);
}

class Shader final : public Program {
 public:
  Shader(Helper& helper, Memory& memory, const KernelSpec& kernel, const Pass& pass)
      : helper_(helper),
        memory_(memory),
        pass_(pass),
        source_(pass.sources),
        module_(compile(source_.text())),
        interface_(matchInterface(source_, kernel, pass)),
        margin_(source_.mentions("arrayLength") ? 0 : marginBytes),
        watched_(helper.deviceName().starts_with("llvmpipe")) {
    requireGroups(pass);
    refuseSubgroupSize(pass);
    for (const Binding& binding : interface_.bindings) slots_.push_back(binding.slot);
    if (!watched_) return;
    std::uint32_t spare = 0;
    while (pass.bindings.contains(spare)) ++spare;
    slots_.push_back({spare, Access::readWrite});
    module_ = compile(withLoopWatch(source_, *interface_.entry, spare));
  }

  std::string refusal(const Invocation& invocation) override {
    for (const Binding& binding : interface_.bindings) {
      const auto buffer = invocation.buffers.find(binding.argument->name);
      if (buffer != invocation.buffers.end() && buffer->second.bytes > largestBinding())
        return fmt::format("{} is larger than the device's largest binding", buffer->first);
    }
    return "";
  }

  void run(const Invocation& invocation) override {
    const auto most = std::uint32_t(helper_.limit("max-compute-workgroups-per-dimension"));
    const Axes groups = groupsOf(pass_, invocation.variables, {most, most, most});
    try {
      link(invocation.variables);
      dispatch(invocation, groups);
    } catch (const Rejected& error) {
      throw InputError(
          fmt::format("{}: wgpu cannot run the shader as the manifest describes it:\n{}",
                      pass_.where(), located(error, source_)));
    }
  }

 private:
  std::uint64_t largestBinding() const { return helper_.limit("max-storage-buffer-binding-size"); }

  Helper::Module compile(const std::string& text) const {
    try {
      return helper_.compile(text);
    } catch (const Rejected& error) {
      throw InputError(fmt::format("{}: wgpu could not compile the shader:\n{}",
                                   pass_.where("source"), located(error, source_)));
    }
  }

  void link(const Variables& variables) {
    std::map<std::string, double> constants;
    for (const auto& [key, value] : interface_.constants) {
      value->evaluate(variables);  // Refuses a value that its type cannot hold.
      constants[key] = value->expression.evaluate(variables);
    }
    if (linked_ == constants) return;
    helper_.link(module_, std::string(interface_.entry->name), slots_,
                 wholeWords(interface_.immediateBytes), constants);
    linked_ = constants;
  }

  /// The part of this process's memory that a binding stands for; none for a list of values.
  std::span<std::byte> windowOf(const Binding& binding, const Invocation& invocation) const {
    if (binding.argument->kind != Argument::Kind::buffer) return {};
    const Region& region = invocation.buffers.at(binding.argument->name);
    const auto rest = std::span(memory_.at(region.buffer)).subspan(region.offset);
    const std::uint64_t wanted = std::max(wholeWords(region.bytes) + margin_, binding.leastBytes);
    return rest.first(std::min({wanted, largestBinding(), std::uint64_t(rest.size())}));
  }

  void dispatch(const Invocation& invocation, const Axes& groups) {
    std::vector<Bytes> contents;
    for (const Binding& binding : interface_.bindings) {
      const auto window = windowOf(binding, invocation);
      Bytes& bytes = contents.emplace_back(pack(binding.argument->values, invocation.variables));
      bytes.insert(bytes.end(), window.begin(), window.end());
      bytes.resize(wholeWords(std::max(bytes.size(), binding.leastBytes)));
    }
    LoopWatch watch;
    if (watched_) std::memcpy(contents.emplace_back(sizeof watch).data(), &watch, sizeof watch);
    Bytes immediate = interface_.immediateBytes ? pack(pass_.push, invocation.variables) : Bytes();
    immediate.resize(wholeWords(interface_.immediateBytes));

    const std::vector<Bytes> sent = contents;
    helper_.run(module_, slots_, contents, immediate, groups);

    if (watched_) std::memcpy(static_cast<void*>(&watch), contents.back().data(), sizeof watch);
    if (watch.cutShort != 0) {
      throw Unavailable(
          "this lavapipe cut the shader's loops short, at 65,535 iterations; a newer Mesa runs "
          "them in full");
    }
    for (std::size_t i = 0; i < interface_.bindings.size(); ++i) {
      const auto window = windowOf(interface_.bindings[i], invocation);
      // Only what changed, since one window's margin may lie in another.
      for (std::size_t at = 0; at < window.size(); ++at) {
        if (contents[i][at] != sent[i][at]) window[at] = contents[i][at];
      }
    }
  }

  Helper& helper_;
  Memory& memory_;
  const Pass& pass_;
  Source source_;
  Helper::Module module_;
  Interface interface_;
  std::size_t margin_;  // None if the shader asks a binding for its length.
  bool watched_;
  std::vector<Slot> slots_;
  std::optional<std::map<std::string, double>> linked_;
};

class WgslEngine final : public Engine {
 public:
  explicit WgslEngine(const std::string& selector) : helper_(selector) {}

  // WGSL's table of accuracy is Vulkan's. Each binding is a buffer of its own, so any offset does.
  DeviceInfo info() const override {
    return {.name = helper_.deviceName(), .driver = helper_.driver(), .profile = "vulkan"};
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    memory_.try_emplace(nextId_, bytes);
    return nextId_++;
  }
  void release(BufferId buffer) override { memory_.erase(buffer); }
  void upload(const Region& to, const std::byte* from) override {
    std::copy_n(from, to.bytes, memory_.at(to.buffer).data() + to.offset);
  }
  void download(const Region& from, std::byte* to) override {
    std::copy_n(memory_.at(from.buffer).data() + from.offset, from.bytes, to);
  }
  void finish() override {}  // Every dispatch has been waited for.

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) override {
    return std::make_unique<Shader>(helper_, memory_, kernel, pass);
  }

 private:
  Helper helper_;
  Memory memory_;
  BufferId nextId_ = 0;
};

const EngineKind wgsl({".wgsl"}, {"bindings", "push", "constants", "groups"},
                      [](const std::string& selector) -> std::unique_ptr<Engine> {
                        return std::make_unique<WgslEngine>(selector);
                      });

}  // namespace
}  // namespace ulpine::wgsl

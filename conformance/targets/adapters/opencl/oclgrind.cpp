#include "conformance/targets/adapters/opencl/oclgrind.h"

#include <dlfcn.h>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/opencl/api.h"
#include "conformance/targets/adapters/opencl/oclgrind_log.h"
#include "conformance/targets/adapters/programs.h"
#include "conformance/targets/worker/excuse.h"

namespace ulpine::opencl {
namespace {

/// Oclgrind writes its reports and its counts of instructions to the C++ streams, and nothing else
/// in a worker uses those.
std::stringbuf& oclgrindsOutput() {
  static auto* const output =
      new std::stringbuf;  // The streams are flushed after all is destroyed.
  return *output;
}

class Watched final : public Device {
 public:
  explicit Watched(std::unique_ptr<Device> device)
      : device_(std::move(device)), info_(device_->info()) {
    info_.name = "Oclgrind";
    info_.driver.erase(0, info_.driver.rfind(' ') + 1);
    info_.fenced = false;
    info_.checks = {"races", "undefined values", "stray accesses", "divergent barriers"};
  }

  const DeviceInfo& info() const override { return info_; }
  Support supports(const Call& call) override { return device_->supports(call); }
  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    return device_->allocate(bytes, {.constant = options.constant});
  }
  void release(BufferId buffer) override { device_->release(buffer); }
  void upload(const Region& to, const std::byte* from) override { device_->upload(to, from); }
  void download(const Region& from, std::byte* to) override { device_->download(from, to); }
  void finish() override { device_->finish(); }

  /// No kernel can crash a simulator, unless through a fault of the simulator's own.
  void run(const Call& call, std::span<const Region> operands) override {
    const Excuse excuse("Oclgrind");
    device_->run(call, operands);
    device_->finish();
  }

  simulator::Observations observe() override {
    const std::string log = oclgrindsOutput().str();
    oclgrindsOutput().str("");
    return readOclgrindLog(log);
  }

 private:
  std::unique_ptr<Device> device_;
  DeviceInfo info_;
};

}  // namespace

void loadOclgrind() {
  // Optimised code has lost its uninitialised variables, and gained instructions that Oclgrind
  // lacks. The limits are high, since it is a real device's that count.
  for (const auto& [name, value] : {std::pair{"BUILD_OPTIONS", "-cl-opt-disable"},
                                    {"DATA_RACES", "1"},
                                    {"UNINITIALIZED", "1"},
                                    {"INST_COUNTS", "1"},
                                    {"NUM_THREADS", "1"},
                                    {"MAX_ERRORS", "2000000000"},
                                    {"MAX_WGSIZE", "4096"},
                                    {"LOCAL_MEM_SIZE", "1048576"},
                                    {"CONSTANT_MEM_SIZE", "134217728"}})
    setenv((std::string("OCLGRIND_") + name).c_str(), value, /*overwrite=*/1);
  for (const std::string name : {"LOG", "QUICK", "INTERACTIVE", "UNIFORM_WRITES", "CHECK_API"})
    unsetenv(("OCLGRIND_" + name).c_str());
  setenv("LC_ALL", "C", /*overwrite=*/1);
  std::cout.rdbuf(&oclgrindsOutput());
  std::cerr.rdbuf(&oclgrindsOutput());

  for (const std::filesystem::path program : everyProgram("oclgrind")) {
    for (const char* folder : {"../lib/oclgrind", "../lib", "../lib64"}) {
      const auto library = program.parent_path() / folder / "liboclgrind-rt.so";
      if (void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL)) return useLibrary(handle);
    }
  }
  throw Unavailable("the simulator of OpenCL is Oclgrind; on Debian, install oclgrind");
}

std::unique_ptr<Device> watchedByOclgrind(std::unique_ptr<Device> device) {
  return std::make_unique<Watched>(std::move(device));
}

}  // namespace ulpine::opencl

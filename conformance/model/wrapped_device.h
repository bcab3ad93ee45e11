// For tests: the CPU backend, with every call open to being watched or spoilt.
#pragma once

#include <memory>

#include "conformance/targets/devices/backend_device.h"
#include "kernels/cpu/cpu.h"

namespace ulpine {

class WrappedDevice : public Device {
 public:
  const DeviceInfo& info() const override { return stated; }
  Support supports(const Call& call) override { return cpu_->supports(call); }
  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    return cpu_->allocate(bytes, options);
  }
  void release(BufferId buffer) override { cpu_->release(buffer); }
  void upload(const Region& to, const std::byte* from) override { cpu_->upload(to, from); }
  void download(const Region& from, std::byte* to) override { cpu_->download(from, to); }
  void run(const Call& call, std::span<const Region> operands) override {
    cpu_->run(call, operands);
  }
  void finish() override { cpu_->finish(); }

  DeviceInfo stated{.name = "a wrapped CPU", .profile = "ieee"};

 private:
  std::unique_ptr<Device> cpu_ = openDevice(*kernels::cpuBackend(), "", 1);
};

}  // namespace ulpine

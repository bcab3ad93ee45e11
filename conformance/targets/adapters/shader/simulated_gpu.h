// The simulator as a device: its buffers, and what it has seen since it was last asked.
#pragma once

#include <map>
#include <utility>

#include "conformance/targets/devices/device.h"
#include "conformance/targets/devices/simulated.h"
#include "conformance/targets/simulator/simulator.h"

namespace ulpine::shader {

class SimulatedGpu {
 public:
  explicit SimulatedGpu(const SimulatorChoice& choice) : choice_(choice) {}

  DeviceInfo info(const std::string& profile) const;
  /// With this device's subgroup size and arithmetic.
  simulator::Settings settings() const;

  // As `Device`'s. A new buffer is undefined.
  BufferId allocate(std::uint64_t bytes);
  void release(BufferId buffer) { buffers_.erase(buffer); }
  void upload(const Region& to, const std::byte* from);
  void download(const Region& from, std::byte* to);
  void finish() { stopped_ = false; }
  simulator::Observations observe() { return std::exchange(seen_, {}); }

  simulator::Buffer& bufferOf(const Region& region) { return buffers_.at(region.buffer); }
  /// Does nothing from a finding until `finish`. `dependsOnSubgroups` is for a host that itself
  /// does.
  void dispatch(const simulator::Kernel& kernel, simulator::Dispatch dispatch,
                bool dependsOnSubgroups = false);

 private:
  SimulatorChoice choice_;
  std::map<BufferId, simulator::Buffer> buffers_;
  BufferId nextId_ = 0;
  bool stopped_ = false;
  simulator::Observations seen_;
};

}  // namespace ulpine::shader

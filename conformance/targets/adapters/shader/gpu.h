// The Vulkan device that a manifest's shaders share.
#pragma once

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/shader/loop_guard.h"
#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/runtime/stream.h"

namespace ulpine::shader {

namespace vulkan = kernels::vulkan;

/// Runs `action`, turning the runtime's failures into the judge's. A lost device is a KernelFault.
auto translating(auto action) {
  try {
    return action();
  } catch (const vulkan::Error& error) {
    if (error.status == ULPINE_INVALID) throw InputError(error.what());
    if (error.status == ULPINE_FAILED) throw KernelFault(error.what());
    throw Unavailable(error.what());
  }
}

class Gpu {
 public:
  explicit Gpu(const std::string& selector);

  /// The iterations after which the driver ends a shader's loops, if it does. Found by a probe.
  std::optional<std::uint32_t> loopLimit();

  /// Dispatches a shader that has a loop guard as its last binding, which `ranges` leaves out, and
  /// waits. Tells whether the guard ran all of its `iterations`.
  bool ranInFull(const vulkan::Pipeline& pipeline, std::vector<vulkan::Range> ranges,
                 const Words& push, std::array<std::uint32_t, 3> groups,
                 std::uint32_t iterations = GuardState().iterations);

  // As `Device`'s.
  BufferId allocate(std::uint64_t bytes);
  void upload(const Region& to, const std::byte* from);
  void download(const Region& from, std::byte* to);

  vulkan::Range rangeOf(const Region& region) const {
    return buffers.at(region.buffer).range(region.offset, region.bytes);
  }

  vulkan::Device device;
  vulkan::Allocator allocator{device};
  vulkan::Stream stream{device};
  std::map<BufferId, vulkan::Buffer> buffers;

 private:
  std::uint32_t probeLoops();

  vulkan::Buffer guard_ = allocator.allocate(sizeof(GuardState));
  BufferId nextId_ = 0;
};

}  // namespace ulpine::shader

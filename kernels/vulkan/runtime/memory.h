#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/vulkan/runtime/device.h"
#include "kernels/vulkan/runtime/handle.h"

namespace ulpine::kernels::vulkan {

/// The largest alignment that Vulkan lets a device ask of a binding's offset.
inline constexpr uint64_t bufferAlignment = 256;

enum class Placement { device, host };

/// One allocation, with one VkBuffer over all of it.
class Block {
 public:
  Block(const Device& device, uint64_t bytes, Placement placement);

  VkBuffer buffer() const { return *buffer_; }
  /// Coherent with the device. Null unless placed on the host.
  std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

  /// The offset of the first gap that holds `bytes`, which is then taken until `release`.
  std::optional<uint64_t> reserve(uint64_t bytes);
  void release(uint64_t offset) { taken_.erase(offset); }

 private:
  Handle<VkDeviceMemory, vkAllocateMemory, vkFreeMemory> memory_;
  Handle<VkBuffer, vkCreateBuffer, vkDestroyBuffer> buffer_;
  uint64_t bytes_;
  void* mapped_ = nullptr;
  std::map<uint64_t, uint64_t> taken_;  // From start to end.
};

/// Bytes of a block, which it keeps alive.
struct Range {
  std::shared_ptr<Block> block;
  uint64_t offset;
  uint64_t bytes;
};

/// Device-local memory, aligned and padded to `bufferAlignment`. It may be destroyed while recorded
/// work still uses it: a stream keeps the block, and runs the next owner's work afterwards.
class Buffer {
 public:
  explicit Buffer(Range whole) : whole_(std::move(whole)) {}
  Buffer(Buffer&&) = default;
  ~Buffer();

  uint64_t bytes() const { return whole_.bytes; }
  /// Throws if the range passes the buffer's end.
  Range range(uint64_t offset, uint64_t bytes) const;

 private:
  Range whole_;
};

/// Packs buffers into large blocks, since a device may allow only 4,096 allocations.
class Allocator {
 public:
  explicit Allocator(const Device& device) : device_(device) {}
  Buffer allocate(uint64_t bytes);

 private:
  const Device& device_;
  std::vector<std::weak_ptr<Block>> blocks_;
};

}  // namespace ulpine::kernels::vulkan

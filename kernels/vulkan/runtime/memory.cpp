#include "kernels/vulkan/runtime/memory.h"

#include <algorithm>

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

constexpr uint64_t smallestBlock = uint64_t{64} << 20;

/// Vulkan lists memory types best first, and promises a device-local and a host-coherent one.
uint32_t memoryType(const Adapter& adapter, uint32_t allowed, Placement placement) {
  const VkMemoryPropertyFlags required =
      placement == Placement::device
          ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
          : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // The host reads uncached memory very slowly.
  const VkMemoryPropertyFlags preferred =
      placement == Placement::host ? required | VK_MEMORY_PROPERTY_HOST_CACHED_BIT : required;
  for (const VkMemoryPropertyFlags flags : {preferred, required}) {
    for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      const bool suits = (adapter.memory.memoryTypes[type].propertyFlags & flags) == flags;
      if (suits && (allowed >> type & 1)) return type;
    }
  }
  throw Error(ULPINE_UNAVAILABLE, "the Vulkan device has no memory type for buffers");
}

uint64_t padded(uint64_t bytes) {
  return (bytes + bufferAlignment - 1) / bufferAlignment * bufferAlignment;
}

Error tooLarge(uint64_t bytes, uint64_t most) {
  return {ULPINE_UNAVAILABLE, "the Vulkan device cannot allocate " + std::to_string(bytes) +
                                  " bytes at once, only " + std::to_string(most)};
}

}  // namespace

Block::Block(const Device& device, uint64_t bytes, Placement placement) : bytes_(bytes) {
  const VkBufferCreateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  buffer_ = {*device, buffer, "create a buffer"};

  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(*device, *buffer_, &needs);
  const VkPhysicalDeviceMemoryProperties& memory = device.adapter().memory;
  const uint32_t type = memoryType(device.adapter(), needs.memoryTypeBits, placement);
  const uint64_t heapBytes = memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size;
  if (needs.size > heapBytes) throw tooLarge(needs.size, heapBytes);
  const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = needs.size,
                                        .memoryTypeIndex = type};
  memory_ = {*device, allocation, "allocate memory"};
  check(vkBindBufferMemory(*device, *buffer_, *memory_, 0), "bind memory");
  if (placement == Placement::host) {
    check(vkMapMemory(*device, *memory_, 0, VK_WHOLE_SIZE, 0, &mapped_), "map memory");
  }
}

std::optional<uint64_t> Block::reserve(uint64_t bytes) {
  uint64_t gap = 0;
  for (const auto& [start, end] : taken_) {
    if (start - gap >= bytes) break;
    gap = end;
  }
  if (bytes_ - gap < bytes) return std::nullopt;
  taken_.emplace(gap, gap + bytes);
  return gap;
}

Buffer::~Buffer() {
  if (whole_.block) whole_.block->release(whole_.offset);
}

Range Buffer::range(uint64_t offset, uint64_t bytes) const {
  if (offset > whole_.bytes || bytes > whole_.bytes - offset) {
    throw Error(ULPINE_INVALID, std::to_string(bytes) + " bytes at offset " +
                                    std::to_string(offset) + " pass the end of a buffer of " +
                                    std::to_string(whole_.bytes));
  }
  return {whole_.block, whole_.offset + offset, bytes};
}

Buffer Allocator::allocate(uint64_t bytes) {
  if (bytes == 0) throw Error(ULPINE_INVALID, "a buffer needs at least one byte");
  const uint64_t most = device_.adapter().properties11.maxMemoryAllocationSize;
  if (bytes > most - bufferAlignment) throw tooLarge(bytes, most - bufferAlignment);

  std::erase_if(blocks_, [](const auto& block) { return block.expired(); });
  if (blocks_.size() + 1 >= device_.limits().maxMemoryAllocationCount) {
    throw Error(ULPINE_UNAVAILABLE, "the Vulkan device allows no more allocations");
  }
  for (size_t i = 0;; ++i) {
    const auto block = i < blocks_.size() ? blocks_[i].lock()
                                          : std::make_shared<Block>(
                                                device_, std::max(padded(bytes), smallestBlock),
                                                Placement::device);
    if (i == blocks_.size()) blocks_.push_back(block);
    if (const auto offset = block->reserve(padded(bytes))) return Buffer({block, *offset, bytes});
  }
}

}  // namespace ulpine::kernels::vulkan

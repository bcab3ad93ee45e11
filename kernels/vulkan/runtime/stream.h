#pragma once

#include <array>
#include <set>
#include <span>
#include <vector>

#include "kernels/vulkan/runtime/memory.h"
#include "kernels/vulkan/runtime/pipeline.h"

namespace ulpine::kernels::vulkan {

/// Copies and dispatches that take effect in order. They are recorded into one command buffer,
/// which is submitted by `finish`, by `download`, or when uploads fill the staging buffer.
class Stream {
 public:
  explicit Stream(const Device& device);

  /// Both have finished with the host's memory when they return.
  void upload(const Range& to, const void* from);
  void download(const Range& from, void* to);

  /// `ranges` follows the order of the pipeline's bindings. Throws, having recorded nothing, if a
  /// range or a group count breaks a limit of the device.
  void dispatch(const Pipeline& pipeline, std::span<const Range> ranges,
                std::span<const uint32_t> push, std::array<uint32_t, 3> groups);

  void finish();

  uint64_t submissions() const { return submissions_; }

 private:
  using DescriptorPool = Handle<VkDescriptorPool, vkCreateDescriptorPool, vkDestroyDescriptorPool>;

  void beginCommand();
  void barrier(VkPipelineStageFlags nextStages, VkAccessFlags nextAccess);
  void copy(const Range& from, const Range& to);
  Range stage(uint64_t bytes);
  VkDescriptorSet allocateSet(const Pipeline& pipeline);
  VkDescriptorSet describe(const Pipeline& pipeline, std::span<const Range> ranges);

  const Device& device_;
  std::shared_ptr<Block> staging_;
  uint64_t stagedBytes_ = 0;
  std::set<std::shared_ptr<Block>> blocksInUse_;
  std::vector<DescriptorPool> descriptorPools_;
  size_t descriptorsUsed_ = 0;  // Counted through the pools in order.
  Handle<VkFence, vkCreateFence, vkDestroyFence> fence_;
  Handle<VkCommandPool, vkCreateCommandPool, vkDestroyCommandPool> commandPool_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  bool recording_ = false;
  uint64_t submissions_ = 0;
};

}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/runtime/stream.h"

#include <algorithm>
#include <cstring>

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

constexpr uint64_t stagingBytes = uint64_t{16} << 20;
constexpr uint32_t descriptorsPerPool = 1024;
constexpr VkPipelineStageFlags workStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags workWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags workReads =
    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

void requireBindable(const Range& range, const Binding& binding,
                     const VkPhysicalDeviceLimits& limits) {
  const bool uniform = binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  const uint64_t most = uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange;
  const uint64_t alignment =
      uniform ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
  if (range.bytes > 0 && range.bytes <= most && range.offset % alignment == 0) return;
  throw Error(ULPINE_UNSUPPORTED, "binding " + std::to_string(binding.number) + " has " +
                                      std::to_string(range.bytes) +
                                      " bytes; the device binds 1 to " + std::to_string(most) +
                                      ", at a multiple of " + std::to_string(alignment));
}

void requireDispatchable(std::array<uint32_t, 3> groups, const VkPhysicalDeviceLimits& limits) {
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    if (groups[axis] <= limits.maxComputeWorkGroupCount[axis]) continue;
    throw Error(ULPINE_UNSUPPORTED, std::to_string(groups[axis]) +
                                        " workgroups on one axis pass the device's limit of " +
                                        std::to_string(limits.maxComputeWorkGroupCount[axis]));
  }
}

}  // namespace

Stream::Stream(const Device& device)
    : device_(device),
      staging_(std::make_shared<Block>(device, stagingBytes, Placement::host)),
      fence_(*device, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "create a fence"),
      commandPool_(*device,
                   VkCommandPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .queueFamilyIndex = device.adapter().queueFamily},
                   "create a command pool") {
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = *commandPool_,
                                         .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                         .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(*device, &info, &commands_), "allocate a command buffer");
}

void Stream::barrier(VkPipelineStageFlags nextStages, VkAccessFlags nextAccess) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, workWrites, nextAccess};
  vkCmdPipelineBarrier(commands_, workStages, nextStages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

/// Orders the next command after all earlier ones, those of earlier submissions included.
void Stream::beginCommand() {
  if (!recording_) {
    check(vkResetCommandPool(*device_, *commandPool_, 0), "reset a command pool");
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(vkBeginCommandBuffer(commands_, &info), "begin a command buffer");
    recording_ = true;
  }
  barrier(workStages, workReads | workWrites);
}

void Stream::copy(const Range& from, const Range& to) {
  blocksInUse_.insert({from.block, to.block});
  beginCommand();
  const VkBufferCopy region{from.offset, to.offset, from.bytes};
  vkCmdCopyBuffer(commands_, from.block->buffer(), to.block->buffer(), 1, &region);
}

/// Room for `bytes` in the staging buffer or, if that is smaller, all of it.
Range Stream::stage(uint64_t bytes) {
  bytes = std::min(bytes, stagingBytes);
  if (bytes > stagingBytes - stagedBytes_) finish();
  stagedBytes_ += bytes;
  return {staging_, stagedBytes_ - bytes, bytes};
}

void Stream::upload(const Range& to, const void* from) {
  for (uint64_t done = 0; done < to.bytes;) {
    const Range staged = stage(to.bytes - done);
    std::memcpy(staging_->mapped() + staged.offset, static_cast<const std::byte*>(from) + done,
                staged.bytes);
    copy(staged, {to.block, to.offset + done, staged.bytes});
    done += staged.bytes;
  }
}

void Stream::download(const Range& from, void* to) {
  for (uint64_t done = 0; done < from.bytes;) {
    const Range staged = stage(from.bytes - done);
    copy({from.block, from.offset + done, staged.bytes}, staged);
    finish();
    std::memcpy(static_cast<std::byte*>(to) + done, staging_->mapped() + staged.offset,
                staged.bytes);
    done += staged.bytes;
  }
}

VkDescriptorSet Stream::allocateSet(const Pipeline& pipeline) {
  const size_t needed = std::max<size_t>(pipeline.bindings().size(), 1);
  const size_t pool = (descriptorsUsed_ + needed - 1) / descriptorsPerPool;
  if (pool == descriptorPools_.size()) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptorsPerPool},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, descriptorsPerPool}};
    const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = descriptorsPerPool,
                                          .poolSizeCount = std::size(sizes),
                                          .pPoolSizes = sizes};
    descriptorPools_.emplace_back(*device_, info, "create a descriptor pool");
  }
  descriptorsUsed_ = std::max(descriptorsUsed_, pool * descriptorsPerPool) + needed;

  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = *descriptorPools_.at(pool),
                                         .descriptorSetCount = 1,
                                         .pSetLayouts = &pipeline.setLayout()};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(*device_, &info, &set), "allocate a descriptor set");
  return set;
}

VkDescriptorSet Stream::describe(const Pipeline& pipeline, std::span<const Range> ranges) {
  VkDescriptorSet set = allocateSet(pipeline);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Binding& binding = pipeline.bindings().at(i);
    requireBindable(ranges[i], binding, device_.limits());
    const VkDescriptorBufferInfo info{ranges[i].block->buffer(), ranges[i].offset, ranges[i].bytes};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = binding.number,
                                     .descriptorCount = 1,
                                     .descriptorType = binding.type,
                                     .pBufferInfo = &info};
    vkUpdateDescriptorSets(*device_, 1, &write, 0, nullptr);
  }
  return set;
}

void Stream::dispatch(const Pipeline& pipeline, std::span<const Range> ranges,
                      std::span<const uint32_t> push, std::array<uint32_t, 3> groups) {
  requireDispatchable(groups, device_.limits());
  VkDescriptorSet set = describe(pipeline, ranges);
  for (const Range& range : ranges) blocksInUse_.insert(range.block);

  beginCommand();
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, *pipeline);
  vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout(), 0, 1, &set,
                          0, nullptr);
  if (!push.empty()) {
    vkCmdPushConstants(commands_, pipeline.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       push.size_bytes(), push.data());
  }
  vkCmdDispatch(commands_, groups[0], groups[1], groups[2]);
}

void Stream::finish() {
  if (!recording_) return;
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  recording_ = false;
  stagedBytes_ = 0;
  check(vkEndCommandBuffer(commands_), "record its commands");
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands_};
  check(vkQueueSubmit(device_.queue(), 1, &submit, *fence_), "submit its commands");
  ++submissions_;
  check(vkWaitForFences(*device_, 1, &*fence_, VK_TRUE, UINT64_MAX), "finish its commands");

  check(vkResetFences(*device_, 1, &*fence_), "reset a fence");
  for (const DescriptorPool& pool : descriptorPools_) vkResetDescriptorPool(*device_, *pool, 0);
  descriptorsUsed_ = 0;
  blocksInUse_.clear();
}

}  // namespace ulpine::kernels::vulkan

#pragma once

#include <span>
#include <vector>

#include "kernels/vulkan/runtime/device.h"
#include "kernels/vulkan/runtime/handle.h"

namespace ulpine::kernels::vulkan {

/// A binding of descriptor set 0.
struct Binding {
  uint32_t number;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;  // Or a uniform buffer.
};

/// A specialisation constant, which is the low `bytes` of `bits`.
struct Constant {
  uint32_t id;
  uint64_t bits;
  size_t bytes = 4;
};

/// What a pipeline asks of its subgroups, on a device that has `subgroupSizeControl`.
struct Subgroups {
  uint32_t size = 0;  // 0 leaves it to the driver.
  bool full = false;
};

struct PipelineSource {
  std::span<const uint32_t> spirv;  // Already validated.
  const char* entry = "main";
  std::vector<Binding> bindings;
  std::vector<Constant> constants;
  uint32_t pushBytes = 0;
  Subgroups subgroups;
};

/// A compiled compute shader. It must outlive the recorded work that uses it.
class Pipeline {
 public:
  Pipeline(const Device& device, const PipelineSource& source);

  VkPipeline operator*() const { return *pipeline_; }
  VkPipelineLayout layout() const { return *layout_; }
  const VkDescriptorSetLayout& setLayout() const { return *setLayout_; }
  const std::vector<Binding>& bindings() const { return bindings_; }

 private:
  static VkResult create(VkDevice device, const VkComputePipelineCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkPipeline* pipeline) {
    return vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, info, allocator, pipeline);
  }
  void createLayouts(const Device& device, uint32_t pushBytes);

  std::vector<Binding> bindings_;
  Handle<VkDescriptorSetLayout, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout>
      setLayout_;
  Handle<VkPipelineLayout, vkCreatePipelineLayout, vkDestroyPipelineLayout> layout_;
  Handle<VkPipeline, create, vkDestroyPipeline> pipeline_;
};

}  // namespace ulpine::kernels::vulkan

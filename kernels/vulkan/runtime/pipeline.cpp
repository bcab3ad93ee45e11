#include "kernels/vulkan/runtime/pipeline.h"

#include <cstddef>

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

void requireAtMost(uint32_t needed, uint32_t most, const char* what) {
  if (needed <= most) return;
  throw Error(ULPINE_UNSUPPORTED, "the shader needs " + std::to_string(needed) + " " + what +
                                      ", and the device allows " + std::to_string(most));
}

void requireWithinLimits(const PipelineSource& source, const VkPhysicalDeviceLimits& limits) {
  uint32_t storage = 0;
  for (const Binding& binding : source.bindings) {
    storage += binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }
  requireAtMost(storage, limits.maxPerStageDescriptorStorageBuffers, "storage buffers");
  requireAtMost(source.bindings.size() - storage, limits.maxPerStageDescriptorUniformBuffers,
                "uniform buffers");
  requireAtMost(source.pushBytes, limits.maxPushConstantsSize, "bytes of push constants");
}

}  // namespace

void Pipeline::createLayouts(const Device& device, uint32_t pushBytes) {
  std::vector<VkDescriptorSetLayoutBinding> slots;
  slots.reserve(bindings_.size());
  for (const Binding& binding : bindings_) {
    slots.push_back({binding.number, binding.type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  const VkDescriptorSetLayoutCreateInfo set{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = uint32_t(slots.size()),
      .pBindings = slots.data()};
  setLayout_ = {*device, set, "create a descriptor set layout"};

  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, pushBytes};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = &*setLayout_,
                                          .pushConstantRangeCount = pushBytes > 0,
                                          .pPushConstantRanges = &push};
  layout_ = {*device, layout, "create a pipeline layout"};
}

Pipeline::Pipeline(const Device& device, const PipelineSource& source)
    : bindings_(source.bindings) {
  requireWithinLimits(source, device.limits());
  createLayouts(device, source.pushBytes);

  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = source.spirv.size_bytes(),
                                      .pCode = source.spirv.data()};
  const Handle<VkShaderModule, vkCreateShaderModule, vkDestroyShaderModule> shader(*device, code,
                                                                                   "load a shader");

  std::vector<VkSpecializationMapEntry> entries;
  for (const Constant& constant : source.constants) {
    const uint32_t offset = entries.size() * sizeof(Constant) + offsetof(Constant, bits);
    entries.push_back({constant.id, offset, constant.bytes});
  }
  const VkSpecializationInfo constants{uint32_t(entries.size()), entries.data(),
                                       entries.size() * sizeof(Constant), source.constants.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = source.subgroups.size};
  constexpr VkFlags fullSubgroups = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = source.subgroups.size != 0 ? &subgroups : nullptr,
                .flags = source.subgroups.full ? fullSubgroups : 0,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = *shader,
                .pName = source.entry,
                .pSpecializationInfo = &constants},
      .layout = *layout_};
  pipeline_ = {*device, info, "compile a shader"};
}

}  // namespace ulpine::kernels::vulkan

#include "conformance/targets/adapters/shader/abilities.h"

#include <vector>

namespace ulpine::shader {

Abilities abilitiesOf(const kernels::vulkan::Device& device) {
  const auto& v10 = device.features().v10.features;
  const auto& v11 = device.features().v11;
  const auto& v12 = device.features().v12;
  const auto& floats = device.adapter().properties12;
  const auto subgroups = device.adapter().properties11.subgroupSupportedOperations;
  using Flag = std::pair<const char*, VkBool32>;
#define FLAG(holder, name) Flag(#name, (holder).name)
#define FLOAT_CONTROL(mode)                                                 \
  FLAG(floats, shader##mode##Float16), FLAG(floats, shader##mode##Float32), \
      FLAG(floats, shader##mode##Float64)
#define SUBGROUP(bit) \
  Flag("VK_SUBGROUP_FEATURE_" #bit "_BIT", subgroups& VK_SUBGROUP_FEATURE_##bit##_BIT)
  const std::vector flags{FLAG(v10, shaderFloat64),
                          FLAG(v10, shaderInt64),
                          FLAG(v10, shaderInt16),
                          FLAG(v10, shaderUniformBufferArrayDynamicIndexing),
                          FLAG(v10, shaderStorageBufferArrayDynamicIndexing),
                          FLAG(v10, shaderStorageImageReadWithoutFormat),
                          FLAG(v10, shaderStorageImageWriteWithoutFormat),
                          FLAG(v11, storageBuffer16BitAccess),
                          FLAG(v11, uniformAndStorageBuffer16BitAccess),
                          FLAG(v11, storagePushConstant16),
                          FLAG(v11, storageInputOutput16),
                          FLAG(v11, variablePointers),
                          FLAG(v11, variablePointersStorageBuffer),
                          FLAG(v12, shaderFloat16),
                          FLAG(v12, shaderInt8),
                          FLAG(v12, shaderBufferInt64Atomics),
                          FLAG(v12, shaderSharedInt64Atomics),
                          FLAG(v12, storageBuffer8BitAccess),
                          FLAG(v12, uniformAndStorageBuffer8BitAccess),
                          FLAG(v12, storagePushConstant8),
                          FLAG(v12, vulkanMemoryModel),
                          FLAG(v12, vulkanMemoryModelDeviceScope),
                          FLAG(v12, bufferDeviceAddress),
                          FLAG(v12, runtimeDescriptorArray),
                          FLAG(v12, scalarBlockLayout),
                          FLOAT_CONTROL(DenormPreserve),
                          FLOAT_CONTROL(DenormFlushToZero),
                          FLOAT_CONTROL(SignedZeroInfNanPreserve),
                          FLOAT_CONTROL(RoundingModeRTE),
                          FLOAT_CONTROL(RoundingModeRTZ),
                          SUBGROUP(BASIC),
                          SUBGROUP(VOTE),
                          SUBGROUP(ARITHMETIC),
                          SUBGROUP(BALLOT),
                          SUBGROUP(SHUFFLE),
                          SUBGROUP(SHUFFLE_RELATIVE),
                          SUBGROUP(CLUSTERED),
                          SUBGROUP(QUAD)};
#undef FLAG
#undef FLOAT_CONTROL
#undef SUBGROUP
  Abilities abilities = device.features().extended;
  for (const auto& [name, offered] : flags) {
    if (offered) abilities.insert(name);
  }
  return abilities;
}

}  // namespace ulpine::shader

#include "conformance/adapters/shader/needs.h"

#include <fmt/core.h>
#include <algorithm>

namespace ulpine::shader {
namespace {

using kernels::vulkan::Device;

/// What each capability needs, from the Vulkan specification's "SPIR-V Environment" appendix.
/// Null if the device has it, or if the capability is not one that compute kernels use.
const char* missingFeature(spv::Capability capability, const Device& device) {
  const auto& features = device.features();
  const auto& v10 = features.v10.features;
  const auto& floats = device.adapter().properties12;
  const auto subgroups = device.adapter().properties11.subgroupSupportedOperations;
#define NEEDS(name, holder, feature) \
  case spv::Capability##name:        \
    return (holder).feature ? nullptr : #feature
#define NEEDS_SUBGROUP(name, bit)                                \
  case spv::CapabilityGroupNonUniform##name:                     \
    return subgroups & VK_SUBGROUP_FEATURE_##bit##_BIT ? nullptr \
                                                       : "VK_SUBGROUP_FEATURE_" #bit "_BIT"
  switch (capability) {
    NEEDS(Float64, v10, shaderFloat64);
    NEEDS(Int64, v10, shaderInt64);
    NEEDS(Int16, v10, shaderInt16);
    NEEDS(Float16, features.v12, shaderFloat16);
    NEEDS(Int8, features.v12, shaderInt8);
    NEEDS(Int64Atomics, features.v12, shaderBufferInt64Atomics);
    NEEDS(StorageBuffer16BitAccess, features.v11, storageBuffer16BitAccess);
    NEEDS(UniformAndStorageBuffer16BitAccess, features.v11, uniformAndStorageBuffer16BitAccess);
    NEEDS(StoragePushConstant16, features.v11, storagePushConstant16);
    NEEDS(StorageBuffer8BitAccess, features.v12, storageBuffer8BitAccess);
    NEEDS(UniformAndStorageBuffer8BitAccess, features.v12, uniformAndStorageBuffer8BitAccess);
    NEEDS(StoragePushConstant8, features.v12, storagePushConstant8);
    NEEDS(VariablePointers, features.v11, variablePointers);
    NEEDS(VariablePointersStorageBuffer, features.v11, variablePointersStorageBuffer);
    NEEDS(VulkanMemoryModel, features.v12, vulkanMemoryModel);
    NEEDS(VulkanMemoryModelDeviceScope, features.v12, vulkanMemoryModelDeviceScope);
    NEEDS(DotProduct, features.v13, shaderIntegerDotProduct);
    NEEDS(AtomicFloat16AddEXT, features.atomicFloat2, shaderBufferFloat16AtomicAdd);
    NEEDS(AtomicFloat32AddEXT, features.atomicFloat, shaderBufferFloat32AtomicAdd);
    NEEDS(AtomicFloat64AddEXT, features.atomicFloat, shaderBufferFloat64AtomicAdd);
    NEEDS(AtomicFloat32MinMaxEXT, features.atomicFloat2, shaderBufferFloat32AtomicMinMax);
    NEEDS(RoundingModeRTE, floats, shaderRoundingModeRTEFloat32);
    NEEDS(SignedZeroInfNanPreserve, floats, shaderSignedZeroInfNanPreserveFloat32);
    NEEDS_SUBGROUP(Vote, VOTE);
    NEEDS_SUBGROUP(Arithmetic, ARITHMETIC);
    NEEDS_SUBGROUP(Ballot, BALLOT);
    NEEDS_SUBGROUP(Shuffle, SHUFFLE);
    NEEDS_SUBGROUP(ShuffleRelative, SHUFFLE_RELATIVE);
    NEEDS_SUBGROUP(Clustered, CLUSTERED);
    NEEDS_SUBGROUP(Quad, QUAD);
    case spv::CapabilityCooperativeMatrixNV: return "cooperativeMatrix";
    default: return nullptr;
  }
#undef NEEDS
#undef NEEDS_SUBGROUP
}

}  // namespace

std::string unmetNeed(const Module& module, const Interface& interface, const Device& device) {
  constexpr std::uint32_t spirv16 = 0x10600;
  if (module.version >= spirv16 && device.adapter().properties.apiVersion < VK_API_VERSION_1_3)
    return "the shader needs Vulkan 1.3, which the device lacks";
  for (const Instruction& instruction : module.instructions) {
    if (instruction.op != spv::OpCapability) break;
    if (const char* feature = missingFeature(spv::Capability(instruction.operands[0]), device))
      return fmt::format("the shader needs {}, which the device lacks", feature);
  }
  const VkPhysicalDeviceLimits& limits = device.limits();
  const auto [x, y, z] = interface.localSize;
  const auto* axes = limits.maxComputeWorkGroupSize;
  if (x > axes[0] || y > axes[1] || z > axes[2] ||
      x * y * z > limits.maxComputeWorkGroupInvocations) {
    return fmt::format(
        "the shader needs a local size of {} × {} × {}, and the device allows {} in all", x, y, z,
        limits.maxComputeWorkGroupInvocations);
  }
  if (interface.sharedBytes > limits.maxComputeSharedMemorySize) {
    return fmt::format("the shader needs {} bytes of shared memory, and the device allows {}",
                       interface.sharedBytes, limits.maxComputeSharedMemorySize);
  }
  return "";
}

}  // namespace ulpine::shader

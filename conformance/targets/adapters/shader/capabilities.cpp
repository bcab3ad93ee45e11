#include "conformance/targets/adapters/shader/capabilities.h"

#include <map>

#include "conformance/targets/simulator/instruction.h"

namespace ulpine::shader {
namespace {

/// Float controls and atomics also depend on how they are used, which needs.cpp looks at.
const std::map<std::uint32_t, AnyOf> capabilities{
    {spv::CapabilityMatrix, {}},
    {spv::CapabilityShader, {}},
    {spv::CapabilityDeviceGroup, {}},
    {spv::CapabilityShaderNonUniform, {}},
    {spv::CapabilityDerivativeControl, {}},
    {spv::CapabilityImage1D, {}},
    {spv::CapabilityImageBuffer, {}},
    {spv::CapabilityImageQuery, {}},
    {spv::CapabilityInputAttachment, {}},
    {spv::CapabilitySampled1D, {}},
    {spv::CapabilitySampledBuffer, {}},
    {spv::CapabilityStorageImageExtendedFormats, {}},
    {spv::CapabilityStorageImageReadWithoutFormat, {"shaderStorageImageReadWithoutFormat"}},
    {spv::CapabilityStorageImageWriteWithoutFormat, {"shaderStorageImageWriteWithoutFormat"}},
    {spv::CapabilityUniformBufferArrayDynamicIndexing, {"shaderUniformBufferArrayDynamicIndexing"}},
    {spv::CapabilityStorageBufferArrayDynamicIndexing, {"shaderStorageBufferArrayDynamicIndexing"}},
    {spv::CapabilityRuntimeDescriptorArray, {"runtimeDescriptorArray"}},
    {spv::CapabilityDemoteToHelperInvocation, {"shaderDemoteToHelperInvocation"}},

    {spv::CapabilityFloat16, {"shaderFloat16", "VK_AMD_gpu_shader_half_float"}},
    {spv::CapabilityFloat64, {"shaderFloat64"}},
    {spv::CapabilityInt8, {"shaderInt8"}},
    {spv::CapabilityInt16, {"shaderInt16"}},
    {spv::CapabilityInt64, {"shaderInt64"}},
    {spv::CapabilityDotProduct, {"shaderIntegerDotProduct"}},
    {spv::CapabilityDotProductInputAll, {"shaderIntegerDotProduct"}},
    {spv::CapabilityDotProductInput4x8Bit, {"shaderIntegerDotProduct"}},
    {spv::CapabilityDotProductInput4x8BitPacked, {"shaderIntegerDotProduct"}},
    {spv::CapabilityDenormPreserve,
     {"shaderDenormPreserveFloat32", "shaderDenormPreserveFloat16", "shaderDenormPreserveFloat64"}},
    {spv::CapabilityDenormFlushToZero,
     {"shaderDenormFlushToZeroFloat32", "shaderDenormFlushToZeroFloat16",
      "shaderDenormFlushToZeroFloat64"}},
    {spv::CapabilitySignedZeroInfNanPreserve,
     {"shaderSignedZeroInfNanPreserveFloat32", "shaderSignedZeroInfNanPreserveFloat16",
      "shaderSignedZeroInfNanPreserveFloat64"}},
    {spv::CapabilityRoundingModeRTE,
     {"shaderRoundingModeRTEFloat32", "shaderRoundingModeRTEFloat16",
      "shaderRoundingModeRTEFloat64"}},
    {spv::CapabilityRoundingModeRTZ,
     {"shaderRoundingModeRTZFloat32", "shaderRoundingModeRTZFloat16",
      "shaderRoundingModeRTZFloat64"}},
    {simulator::newer::CapabilityFloatControls2, {"shaderFloatControls2"}},

    {spv::CapabilityStorageBuffer8BitAccess, {"storageBuffer8BitAccess"}},
    {spv::CapabilityStorageBuffer16BitAccess, {"storageBuffer16BitAccess"}},
    {spv::CapabilityUniformAndStorageBuffer8BitAccess, {"uniformAndStorageBuffer8BitAccess"}},
    {spv::CapabilityUniformAndStorageBuffer16BitAccess, {"uniformAndStorageBuffer16BitAccess"}},
    {spv::CapabilityStoragePushConstant8, {"storagePushConstant8"}},
    {spv::CapabilityStoragePushConstant16, {"storagePushConstant16"}},
    {spv::CapabilityStorageInputOutput16, {"storageInputOutput16"}},
    {spv::CapabilityVariablePointers, {"variablePointers"}},
    {spv::CapabilityVariablePointersStorageBuffer, {"variablePointersStorageBuffer"}},
    {spv::CapabilityPhysicalStorageBufferAddresses, {"bufferDeviceAddress"}},
    {spv::CapabilityVulkanMemoryModel, {"vulkanMemoryModel"}},
    {spv::CapabilityVulkanMemoryModelDeviceScope, {"vulkanMemoryModelDeviceScope"}},
    {spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, {"workgroupMemoryExplicitLayout"}},
    {spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
     {"workgroupMemoryExplicitLayout8BitAccess"}},
    {spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR,
     {"workgroupMemoryExplicitLayout16BitAccess"}},

    {spv::CapabilityInt64Atomics, {"shaderBufferInt64Atomics", "shaderSharedInt64Atomics"}},
    {spv::CapabilityAtomicFloat16AddEXT,
     {"shaderBufferFloat16AtomicAdd", "shaderSharedFloat16AtomicAdd"}},
    {spv::CapabilityAtomicFloat32AddEXT,
     {"shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd"}},
    {spv::CapabilityAtomicFloat64AddEXT,
     {"shaderBufferFloat64AtomicAdd", "shaderSharedFloat64AtomicAdd"}},
    {spv::CapabilityAtomicFloat16MinMaxEXT,
     {"shaderBufferFloat16AtomicMinMax", "shaderSharedFloat16AtomicMinMax"}},
    {spv::CapabilityAtomicFloat32MinMaxEXT,
     {"shaderBufferFloat32AtomicMinMax", "shaderSharedFloat32AtomicMinMax"}},
    {spv::CapabilityAtomicFloat64MinMaxEXT,
     {"shaderBufferFloat64AtomicMinMax", "shaderSharedFloat64AtomicMinMax"}},

    {spv::CapabilityGroupNonUniform, {"VK_SUBGROUP_FEATURE_BASIC_BIT"}},
    {spv::CapabilityGroupNonUniformVote, {"VK_SUBGROUP_FEATURE_VOTE_BIT"}},
    {spv::CapabilityGroupNonUniformArithmetic, {"VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"}},
    {spv::CapabilityGroupNonUniformBallot, {"VK_SUBGROUP_FEATURE_BALLOT_BIT"}},
    {spv::CapabilityGroupNonUniformShuffle, {"VK_SUBGROUP_FEATURE_SHUFFLE_BIT"}},
    {spv::CapabilityGroupNonUniformShuffleRelative, {"VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"}},
    {spv::CapabilityGroupNonUniformClustered, {"VK_SUBGROUP_FEATURE_CLUSTERED_BIT"}},
    {spv::CapabilityGroupNonUniformQuad, {"VK_SUBGROUP_FEATURE_QUAD_BIT"}},
    {spv::CapabilityGroupNonUniformRotateKHR, {"shaderSubgroupRotate"}},
    {spv::CapabilityGroupNonUniformPartitionedNV, {"VK_NV_shader_subgroup_partitioned"}},
    {spv::CapabilitySubgroupBallotKHR, {"VK_EXT_shader_subgroup_ballot"}},
    {spv::CapabilitySubgroupVoteKHR, {"VK_EXT_shader_subgroup_vote"}},
    {spv::CapabilityGroups, {"VK_AMD_shader_ballot"}},
    {simulator::newer::CapabilityQuadControlKHR, {"shaderQuadControl"}},

    {spv::CapabilityExpectAssumeKHR, {"shaderExpectAssume"}},
    {spv::CapabilityShaderClockKHR, {"VK_KHR_shader_clock"}},
    {spv::CapabilityCoreBuiltinsARM, {"shaderCoreBuiltins"}},
    {spv::CapabilityIntegerFunctions2INTEL, {"shaderIntegerFunctions2"}},
    {spv::CapabilityShaderSMBuiltinsNV, {"shaderSMBuiltins"}}};

const std::map<std::string, AnyOf> extensions{
    {"SPV_EXT_descriptor_indexing", {}},
    {"SPV_KHR_8bit_storage", {}},
    {"SPV_KHR_16bit_storage", {}},
    {"SPV_KHR_device_group", {}},
    {"SPV_KHR_float_controls", {}},
    {"SPV_KHR_multiview", {}},
    {"SPV_KHR_no_integer_wrap_decoration", {}},
    {"SPV_KHR_physical_storage_buffer", {}},
    {"SPV_KHR_shader_draw_parameters", {}},
    {"SPV_KHR_storage_buffer_storage_class", {}},
    {"SPV_KHR_variable_pointers", {}},
    {"SPV_KHR_vulkan_memory_model", {}},

    {"SPV_EXT_demote_to_helper_invocation", {"VK_EXT_shader_demote_to_helper_invocation"}},
    {"SPV_EXT_shader_atomic_float_add", {"VK_EXT_shader_atomic_float"}},
    {"SPV_EXT_shader_atomic_float_min_max", {"VK_EXT_shader_atomic_float2"}},
    {"SPV_EXT_shader_atomic_float16_add", {"VK_EXT_shader_atomic_float2"}},
    {"SPV_KHR_expect_assume", {"VK_KHR_shader_expect_assume"}},
    {"SPV_KHR_float_controls2", {"VK_KHR_shader_float_controls2"}},
    {"SPV_KHR_integer_dot_product", {"VK_KHR_shader_integer_dot_product"}},
    {"SPV_KHR_maximal_reconvergence", {"shaderMaximalReconvergence"}},
    {"SPV_KHR_non_semantic_info", {"VK_KHR_shader_non_semantic_info"}},
    {"SPV_KHR_quad_control", {"VK_KHR_shader_quad_control"}},
    {"SPV_KHR_relaxed_extended_instruction", {"shaderRelaxedExtendedInstruction"}},
    {"SPV_KHR_shader_ballot", {"VK_EXT_shader_subgroup_ballot"}},
    {"SPV_KHR_shader_clock", {"VK_KHR_shader_clock"}},
    {"SPV_KHR_subgroup_rotate", {"VK_KHR_shader_subgroup_rotate"}},
    {"SPV_KHR_subgroup_uniform_control_flow", {"shaderSubgroupUniformControlFlow"}},
    {"SPV_KHR_subgroup_vote", {"VK_EXT_shader_subgroup_vote"}},
    {"SPV_KHR_terminate_invocation", {"VK_KHR_shader_terminate_invocation"}},
    {"SPV_KHR_workgroup_memory_explicit_layout", {"VK_KHR_workgroup_memory_explicit_layout"}},

    {"SPV_AMD_gcn_shader", {"VK_AMD_gcn_shader"}},
    {"SPV_AMD_gpu_shader_half_float", {"VK_AMD_gpu_shader_half_float"}},
    {"SPV_AMD_gpu_shader_int16", {"VK_AMD_gpu_shader_int16"}},
    {"SPV_AMD_shader_ballot", {"VK_AMD_shader_ballot"}},
    {"SPV_AMD_shader_trinary_minmax", {"VK_AMD_shader_trinary_minmax"}},
    {"SPV_ARM_core_builtins", {"VK_ARM_shader_core_builtins"}},
    {"SPV_GOOGLE_decorate_string", {"VK_GOOGLE_decorate_string"}},
    {"SPV_GOOGLE_hlsl_functionality1", {"VK_GOOGLE_hlsl_functionality1"}},
    {"SPV_GOOGLE_user_type", {"VK_GOOGLE_user_type"}},
    {"SPV_INTEL_shader_integer_functions2", {"VK_INTEL_shader_integer_functions2"}},
    {"SPV_NV_shader_sm_builtins", {"VK_NV_shader_sm_builtins"}},
    {"SPV_NV_shader_subgroup_partitioned", {"VK_NV_shader_subgroup_partitioned"}}};

std::optional<AnyOf> lookUp(const auto& table, const auto& key) {
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<AnyOf> needsOfCapability(std::uint32_t capability) {
  return lookUp(capabilities, capability);
}

std::optional<AnyOf> needsOfExtension(const std::string& extension) {
  return lookUp(extensions, extension);
}

}  // namespace ulpine::shader

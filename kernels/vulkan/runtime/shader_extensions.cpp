#include "kernels/vulkan/runtime/shader_extensions.h"

namespace ulpine::kernels::vulkan {
namespace {

/// The first structure type of the extension that has this number in Vulkan's registry.
constexpr uint32_t firstTypeOf(uint32_t extension) { return 1000000000 + 1000 * (extension - 1); }

}  // namespace

std::span<const ShaderExtension> shaderExtensions() {
#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
  static const std::vector<ShaderExtension> all{
      {"VK_EXT_subgroup_size_control",
       FEATURES(SUBGROUP_SIZE_CONTROL_FEATURES),
       {"subgroupSizeControl", "computeFullSubgroups"},
       true},
      {"VK_KHR_maintenance4", FEATURES(MAINTENANCE_4_FEATURES), {"maintenance4"}, true},
      {"VK_KHR_shader_integer_dot_product",
       FEATURES(SHADER_INTEGER_DOT_PRODUCT_FEATURES),
       {"shaderIntegerDotProduct"},
       true},
      {"VK_KHR_zero_initialize_workgroup_memory",
       FEATURES(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES),
       {"shaderZeroInitializeWorkgroupMemory"},
       true},
      {"VK_KHR_shader_terminate_invocation",
       FEATURES(SHADER_TERMINATE_INVOCATION_FEATURES),
       {"shaderTerminateInvocation"},
       true},
      {"VK_EXT_shader_demote_to_helper_invocation",
       FEATURES(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES),
       {"shaderDemoteToHelperInvocation"},
       true},
      {.name = "VK_KHR_shader_non_semantic_info", .inVulkan13 = true},

      {"VK_EXT_shader_atomic_float",
       FEATURES(SHADER_ATOMIC_FLOAT_FEATURES_EXT),
       {"shaderBufferFloat32Atomics", "shaderBufferFloat32AtomicAdd", "shaderBufferFloat64Atomics",
        "shaderBufferFloat64AtomicAdd", "shaderSharedFloat32Atomics",
        "shaderSharedFloat32AtomicAdd", "shaderSharedFloat64Atomics",
        "shaderSharedFloat64AtomicAdd"}},
      {"VK_EXT_shader_atomic_float2",
       FEATURES(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
       {"shaderBufferFloat16Atomics", "shaderBufferFloat16AtomicAdd",
        "shaderBufferFloat16AtomicMinMax", "shaderBufferFloat32AtomicMinMax",
        "shaderBufferFloat64AtomicMinMax", "shaderSharedFloat16Atomics",
        "shaderSharedFloat16AtomicAdd", "shaderSharedFloat16AtomicMinMax",
        "shaderSharedFloat32AtomicMinMax", "shaderSharedFloat64AtomicMinMax"}},
      {"VK_EXT_robustness2", FEATURES(ROBUSTNESS_2_FEATURES_EXT), {"robustBufferAccess2"}},
      {"VK_KHR_shader_clock",
       FEATURES(SHADER_CLOCK_FEATURES_KHR),
       {"shaderSubgroupClock", "shaderDeviceClock"}},
      {"VK_KHR_shader_subgroup_uniform_control_flow",
       FEATURES(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR),
       {"shaderSubgroupUniformControlFlow"}},
      {"VK_KHR_workgroup_memory_explicit_layout",
       FEATURES(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
       {"workgroupMemoryExplicitLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout",
        "workgroupMemoryExplicitLayout8BitAccess", "workgroupMemoryExplicitLayout16BitAccess"}},
      {"VK_KHR_shader_subgroup_rotate",
       firstTypeOf(417),
       {"shaderSubgroupRotate", "shaderSubgroupRotateClustered"}},
      {"VK_KHR_shader_maximal_reconvergence", firstTypeOf(435), {"shaderMaximalReconvergence"}},
      {"VK_KHR_cooperative_matrix", firstTypeOf(507), {"cooperativeMatrix"}},
      {"VK_KHR_shader_quad_control", firstTypeOf(236), {"shaderQuadControl"}},
      {"VK_KHR_shader_float_controls2", firstTypeOf(529), {"shaderFloatControls2"}},
      {"VK_KHR_shader_expect_assume", firstTypeOf(545), {"shaderExpectAssume"}},
      {"VK_KHR_shader_relaxed_extended_instruction",
       firstTypeOf(559),
       {"shaderRelaxedExtendedInstruction"}},
      {"VK_EXT_shader_subgroup_ballot"},
      {"VK_EXT_shader_subgroup_vote"},

      {"VK_AMD_gcn_shader"},
      {"VK_AMD_gpu_shader_half_float"},
      {"VK_AMD_gpu_shader_int16"},
      {"VK_AMD_shader_ballot"},
      {"VK_AMD_shader_trinary_minmax"},
      {"VK_ARM_shader_core_builtins",
       FEATURES(SHADER_CORE_BUILTINS_FEATURES_ARM),
       {"shaderCoreBuiltins"}},
      {"VK_GOOGLE_decorate_string"},
      {"VK_GOOGLE_hlsl_functionality1"},
      {"VK_GOOGLE_user_type"},
      {"VK_INTEL_shader_integer_functions2",
       FEATURES(SHADER_INTEGER_FUNCTIONS_2_FEATURES_INTEL),
       {"shaderIntegerFunctions2"}},
      {"VK_NV_shader_sm_builtins", FEATURES(SHADER_SM_BUILTINS_FEATURES_NV), {"shaderSMBuiltins"}},
      {"VK_NV_shader_subgroup_partitioned"}};
#undef FEATURES
  return all;
}

}  // namespace ulpine::kernels::vulkan

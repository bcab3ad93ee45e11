/* For tests: a Vulkan driver that is lavapipe, but for the one fault that $FAULT names.
 *
 *   error, crash, hang  in building the pipeline whose entry point is $DOOMED
 *   lazy                a crash in that pipeline's first dispatch, as where machine code is made
 * late running             a crash in a dispatch of it that has workgroups plain               no
 * f16, scalar layout, shared 64-bit atomics or subgroup arithmetic varying             subgroups of
 * any size, and an error unless a pipeline asks for full ones of the reported size unpinnable
 * subgroups of any size, and no way to ask */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

static PFN_vkGetDeviceProcAddr nextGetDeviceProcAddr;
static PFN_vkCreateComputePipelines nextCreateComputePipelines;
static PFN_vkCmdDispatch nextCmdDispatch;
static PFN_vkGetPhysicalDeviceFeatures2 nextGetPhysicalDeviceFeatures2;
static PFN_vkGetPhysicalDeviceProperties2 nextGetPhysicalDeviceProperties2;
static int doomed;
static uint32_t subgroupSize;

static int is(const char* variable, const char* value) {
  const char* set = getenv(variable);
  return set && strcmp(set, value) == 0;
}

static int isPinned(const VkPipelineShaderStageCreateInfo* stage) {
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo* asked = stage->pNext;
  return asked && asked->requiredSubgroupSize == subgroupSize &&
         (stage->flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT);
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo* info,
                                       const VkAllocationCallbacks* memory, VkPipeline* made) {
  doomed = is("DOOMED", info->stage.pName);
  if (doomed && is("FAULT", "crash")) abort();
  if (doomed && is("FAULT", "hang")) pause();
  if (doomed && (is("FAULT", "error") || (is("FAULT", "varying") && !isPinned(&info->stage)))) {
    *made = VK_NULL_HANDLE;
    return VK_ERROR_UNKNOWN;
  }
  return nextCreateComputePipelines(device, cache, count, info, memory, made);
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (doomed && (is("FAULT", "lazy") || (is("FAULT", "running") && x != 0))) abort();
  nextCmdDispatch(commands, x, y, z);
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
  nextGetPhysicalDeviceFeatures2(device, all);
  for (VkBaseOutStructure* part = all->pNext; part && is("FAULT", "plain"); part = part->pNext) {
    if (part->sType == TYPE(SHADER_FLOAT16_INT8_FEATURES))
      ((VkPhysicalDeviceShaderFloat16Int8Features*)part)->shaderFloat16 = VK_FALSE;
    if (part->sType != TYPE(VULKAN_1_2_FEATURES)) continue;
    VkPhysicalDeviceVulkan12Features* v12 = (VkPhysicalDeviceVulkan12Features*)part;
    v12->shaderFloat16 = v12->scalarBlockLayout = v12->shaderSharedInt64Atomics = VK_FALSE;
  }
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                         VkPhysicalDeviceProperties2* all) {
  nextGetPhysicalDeviceProperties2(device, all);
  const VkFlags kept = is("FAULT", "plain") ? VK_SUBGROUP_FEATURE_BASIC_BIT : ~0U;
  for (VkBaseOutStructure* part = all->pNext; part; part = part->pNext) {
    if (part->sType == TYPE(SUBGROUP_PROPERTIES)) {
      ((VkPhysicalDeviceSubgroupProperties*)part)->supportedOperations &= kept;
    } else if (part->sType == TYPE(VULKAN_1_1_PROPERTIES)) {
      VkPhysicalDeviceVulkan11Properties* v11 = (VkPhysicalDeviceVulkan11Properties*)part;
      v11->subgroupSupportedOperations &= kept;
      subgroupSize = v11->subgroupSize;
    } else if (part->sType == TYPE(SUBGROUP_SIZE_CONTROL_PROPERTIES) &&
               (is("FAULT", "varying") || is("FAULT", "unpinnable"))) {
      VkPhysicalDeviceSubgroupSizeControlProperties* sizes = (void*)part;
      sizes->minSubgroupSize = 1;
      if (is("FAULT", "unpinnable")) sizes->requiredSubgroupSizeStages = 0;
    }
  }
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name);

/* Ours in the place of lavapipe's function `real`, where we have one. */
static PFN_vkVoidFunction wrapped(const char* name, PFN_vkVoidFunction real) {
#define WRAP(function)                             \
  if (real && strcmp(name, "vk" #function) == 0) { \
    next##function = (PFN_vk##function)real;       \
    return (PFN_vkVoidFunction)(function);         \
  }
  WRAP(GetDeviceProcAddr)
  WRAP(CreateComputePipelines)
  WRAP(CmdDispatch)
  WRAP(GetPhysicalDeviceFeatures2)
  WRAP(GetPhysicalDeviceProperties2)
  return real;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  return wrapped(name, nextGetDeviceProcAddr(device, name));
}

static void* lavapipe(const char* name) {
  return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  return ((VkResult(*)(uint32_t*))lavapipe(__func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return wrapped(name, ((PFN_vkGetInstanceProcAddr)lavapipe(__func__))(instance, name));
}

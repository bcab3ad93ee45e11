/* A stand-in for libvulkan.so.1 that runs nothing, and keeps the last shader that it is given.
 * wgpu has no other way to part with the SPIR-V that it makes of WGSL. Since this one device is all
 * that wgpu sees, the SPIR-V is the same on every machine. */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* translator.py reads these. */
void* ulpine_shader;
size_t ulpine_shader_bytes;

static uintptr_t handles;

static VkResult succeed(void) { return VK_SUCCESS; }

/* Most objects are made by a function of this form. */
static VkResult create(void* owner, const void* info, const void* allocator, uintptr_t* made) {
  (void)owner, (void)info, (void)allocator;
  *made = ++handles;
  return VK_SUCCESS;
}

static VkResult list(const void* all, uint32_t length, size_t size, uint32_t* count, void* out) {
  if (out && length != 0) memcpy(out, all, (*count < length ? *count : length) * size);
  *count = length;
  return VK_SUCCESS;
}

static VkResult EnumerateInstanceVersion(uint32_t* version) {
  *version = VK_API_VERSION_1_2;
  return VK_SUCCESS;
}

static VkResult EnumerateInstanceLayerProperties(uint32_t* count, void* out) {
  return list(NULL, 0, 0, count, out);
}

static VkResult EnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                                     void* out) {
  (void)layer;
  static const VkExtensionProperties all[] = {{"VK_KHR_get_physical_device_properties2", 1}};
  return list(all, COUNT(all), sizeof *all, count, out);
}

static VkResult CreateInstance(const void* info, const void* allocator, uintptr_t* made) {
  return create(NULL, info, allocator, made);
}

static VkResult EnumeratePhysicalDevices(void* instance, uint32_t* count, void* out) {
  return list((const void*)&instance, 1, sizeof instance, count, out);
}

/* With robustness2, naga leaves indices into buffers as the source has them. */
static VkResult EnumerateDeviceExtensionProperties(void* device, const char* layer, uint32_t* count,
                                                   void* out) {
  (void)device, (void)layer;
  static const VkExtensionProperties all[] = {{"VK_KHR_swapchain", 1},
                                              {"VK_EXT_robustness2", 1},
{"VK_EXT_subgroup_size_control", 1},
                                              {"VK_KHR_shader_atomic_int64", 1},
                                              {"VK_KHR_shader_float16_int8", 1},
                                              {"VK_KHR_16bit_storage", 1},
                                              {"VK_EXT_shader_atomic_float", 1}};
  return list(all, COUNT(all), sizeof *all, count, out);
}

static void setAll(void* first, size_t bytes, uint32_t value) {
  for (size_t i = 0; i < bytes / sizeof value; ++i) ((uint32_t*)first)[i] = value;
}

static void GetPhysicalDeviceFeatures(void* device, VkPhysicalDeviceFeatures* features) {
  (void)device;
  setAll(features, sizeof *features, VK_TRUE);
}

static void GetPhysicalDeviceFeatures2(void* device, VkPhysicalDeviceFeatures2* all) {
  GetPhysicalDeviceFeatures(device, &all->features);
  for (VkBaseOutStructure* part = all->pNext; part; part = part->pNext) {
#define OFFER(name, Struct) \
  if (part->sType == TYPE(name)) setAll(part + 1, sizeof(VkPhysicalDevice##Struct) - sizeof *part, 1)
    OFFER(ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT);
    OFFER(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features);
    OFFER(16BIT_STORAGE_FEATURES, 16BitStorageFeatures);
    OFFER(SHADER_ATOMIC_INT64_FEATURES, ShaderAtomicInt64Features);
    OFFER(SHADER_ATOMIC_FLOAT_FEATURES_EXT, ShaderAtomicFloatFeaturesEXT);
    OFFER(SUBGROUP_SIZE_CONTROL_FEATURES, SubgroupSizeControlFeatures);
    OFFER(TIMELINE_SEMAPHORE_FEATURES, TimelineSemaphoreFeatures);
  }
}

/* The limits are too high to matter. Those of the device that runs the shader are checked later. */
static void GetPhysicalDeviceProperties(void* device, VkPhysicalDeviceProperties* properties) {
  (void)device;
  *properties = (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_2,
                                             .deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU,
                                             .deviceName = "ulpine"};
  VkPhysicalDeviceLimits* limits = &properties->limits;
  setAll(limits, sizeof *limits, 1 << 16);
  limits->maxUniformBufferRange = limits->maxStorageBufferRange = 1 << 30;
  limits->maxComputeSharedMemorySize = limits->maxComputeWorkGroupInvocations = 1 << 30;
  limits->maxBoundDescriptorSets = 8;
  limits->maxPushConstantsSize = 256;
  limits->minUniformBufferOffsetAlignment = limits->minStorageBufferOffsetAlignment = 256;
  limits->bufferImageGranularity = limits->nonCoherentAtomSize = 256;
  limits->optimalBufferCopyOffsetAlignment = limits->optimalBufferCopyRowPitchAlignment = 256;
}

static void GetPhysicalDeviceProperties2(void* device, VkPhysicalDeviceProperties2* all) {
  GetPhysicalDeviceProperties(device, &all->properties);
  for (VkBaseOutStructure* part = all->pNext; part; part = part->pNext) {
    if (part->sType == TYPE(SUBGROUP_PROPERTIES)) {
      VkPhysicalDeviceSubgroupProperties* subgroups = (void*)part;
      subgroups->subgroupSize = 32;
      subgroups->supportedStages = VK_SHADER_STAGE_ALL;
      subgroups->supportedOperations = 2 * VK_SUBGROUP_FEATURE_QUAD_BIT - 1;
    } else if (part->sType == TYPE(DRIVER_PROPERTIES)) {
      ((VkPhysicalDeviceDriverProperties*)part)->conformanceVersion.major = 1;
    } else if (part->sType == TYPE(MAINTENANCE_3_PROPERTIES)) {
      ((VkPhysicalDeviceMaintenance3Properties*)part)->maxPerSetDescriptors = 1 << 30;
      ((VkPhysicalDeviceMaintenance3Properties*)part)->maxMemoryAllocationSize = 1 << 30;
    } else if (part->sType == TYPE(MAINTENANCE_4_PROPERTIES)) {
      ((VkPhysicalDeviceMaintenance4Properties*)part)->maxBufferSize = 1 << 30;
    } else if (part->sType == TYPE(ROBUSTNESS_2_PROPERTIES_EXT)) {
      VkPhysicalDeviceRobustness2PropertiesEXT* robustness = (void*)part;
      robustness->robustStorageBufferAccessSizeAlignment = 4;
      robustness->robustUniformBufferAccessSizeAlignment = 4;
    }
  }
}

static void GetPhysicalDeviceQueueFamilyProperties(void* device, uint32_t* count, void* out) {
  (void)device;
  const VkQueueFamilyProperties family = {
      .queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, .queueCount = 1};
  list(&family, 1, sizeof family, count, out);
}

static void GetPhysicalDeviceMemoryProperties(void* device, VkPhysicalDeviceMemoryProperties* all) {
  (void)device;
  *all = (VkPhysicalDeviceMemoryProperties){
      .memoryTypeCount = 1,
      .memoryTypes = {{2 * VK_MEMORY_PROPERTY_HOST_CACHED_BIT - 1, 0}},
      .memoryHeapCount = 1,
      .memoryHeaps = {{1 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

static void GetPhysicalDeviceFormatProperties(void* device, int format, VkFormatProperties* all) {
  (void)device, (void)format;
  setAll(all, sizeof *all, 0);
}

/* wgpu makes a few small buffers of its own. */
enum { bufferBytes = 1 << 20 };

static void GetBufferMemoryRequirements(void* device, void* buffer, VkMemoryRequirements* needs) {
  (void)device, (void)buffer;
  *needs = (VkMemoryRequirements){bufferBytes, 256, 1};
}

static VkResult AllocateMemory(void* device, const VkMemoryAllocateInfo* info,
                               const void* allocator, void** memory) {
  (void)device, (void)allocator;
  *memory = calloc(info->allocationSize, 1);
  return *memory ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VkResult MapMemory(void* device, char* memory, VkDeviceSize offset, VkDeviceSize size,
                          VkFlags flags, void** mapped) {
  (void)device, (void)size, (void)flags;
  *mapped = memory + offset;
  return VK_SUCCESS;
}

static VkResult AllocateCommandBuffers(void* device, const VkCommandBufferAllocateInfo* info,
                                       uintptr_t* made) {
  for (uint32_t i = 0; i < info->commandBufferCount; ++i) create(device, info, NULL, made + i);
  return VK_SUCCESS;
}

static VkResult CreateShaderModule(void* device, const VkShaderModuleCreateInfo* info,
                                   const void* allocator, uintptr_t* made) {
  free(ulpine_shader);
  ulpine_shader = malloc(ulpine_shader_bytes = info->codeSize);
  if (!ulpine_shader) return VK_ERROR_OUT_OF_HOST_MEMORY;
  memcpy(ulpine_shader, info->pCode, info->codeSize);
  return create(device, info, allocator, made);
}

static VkResult CreateComputePipelines(void* device, void* cache, uint32_t count, const void* infos,
                                       const void* allocator, uintptr_t* made) {
  (void)cache, (void)count;
  return create(device, infos, allocator, made);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  (void)instance;
#define OWN(function) \
  if (strcmp(name, "vk" #function) == 0) return (PFN_vkVoidFunction)(function)
  OWN(EnumerateInstanceVersion);
  OWN(EnumerateInstanceLayerProperties);
  OWN(EnumerateInstanceExtensionProperties);
  OWN(CreateInstance);
  OWN(EnumeratePhysicalDevices);
  OWN(EnumerateDeviceExtensionProperties);
  OWN(GetPhysicalDeviceFeatures);
  OWN(GetPhysicalDeviceProperties);
  OWN(GetPhysicalDeviceQueueFamilyProperties);
  OWN(GetPhysicalDeviceMemoryProperties);
  OWN(GetPhysicalDeviceFormatProperties);
  OWN(GetBufferMemoryRequirements);
  OWN(AllocateMemory);
  OWN(MapMemory);
  OWN(AllocateCommandBuffers);
  OWN(CreateShaderModule);
  OWN(CreateComputePipelines);
  if (strstr(name, "PhysicalDeviceFeatures2")) return (PFN_vkVoidFunction)GetPhysicalDeviceFeatures2;
  if (strstr(name, "PhysicalDeviceProperties2"))
    return (PFN_vkVoidFunction)GetPhysicalDeviceProperties2;
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)vkGetInstanceProcAddr;
  return strncmp(name, "vkCreate", 8) == 0 ? (PFN_vkVoidFunction)create : (PFN_vkVoidFunction)succeed;
}

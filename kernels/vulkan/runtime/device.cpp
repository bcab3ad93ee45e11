#include "kernels/vulkan/runtime/device.h"

#include <algorithm>
#include <optional>

#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/runtime/extensions.h"
#include "kernels/vulkan/runtime/handle.h"

namespace ulpine::kernels::vulkan {
namespace {

Error noDevice(const std::string& cause) {
  return {ULPINE_UNAVAILABLE,
          cause +
              ". Install your GPU's Vulkan driver, or lavapipe, which runs on the CPU "
              "(Debian and Ubuntu: apt install mesa-vulkan-drivers)"};
}

std::shared_ptr<VkInstance_T> createInstance() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "ulpine",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  const VkResult result = vkCreateInstance(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw noDevice("no Vulkan driver was found");
  check(result, "start");
  return {instance, [](VkInstance raw) { vkDestroyInstance(raw, nullptr); }};
}

std::optional<uint32_t> computeFamily(VkPhysicalDevice physical) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  for (uint32_t family = 0; family < count; ++family) {
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) return family;
  }
  return std::nullopt;
}

std::optional<Adapter> inspect(const std::shared_ptr<VkInstance_T>& instance,
                               VkPhysicalDevice physical) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
  Adapter adapter{.instance = instance, .physical = physical};
  vkGetPhysicalDeviceProperties(physical, &adapter.properties);
  const auto family = computeFamily(physical);
  if (adapter.properties.apiVersion < VK_API_VERSION_1_2 || !family) return std::nullopt;
  adapter.queueFamily = *family;

  adapter.properties12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
  adapter.properties11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
  adapter.properties11.pNext = &adapter.properties12;
  if (adapter.properties.apiVersion >= VK_API_VERSION_1_3 ||
      extensionsOf(physical).contains(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
    adapter.subgroupSizes.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
    adapter.properties12.pNext = &adapter.subgroupSizes;
  }
  VkPhysicalDeviceProperties2 chain{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                    .pNext = &adapter.properties11};
  vkGetPhysicalDeviceProperties2(physical, &chain);
  adapter.properties11.pNext = adapter.properties12.pNext = nullptr;
  vkGetPhysicalDeviceMemoryProperties(physical, &adapter.memory);
  return adapter;
}

int rank(const Adapter& adapter) {
  switch (adapter.properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 0;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return 1;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 3;
    default: return 2;
  }
}

void enableNumberFormats(VkPhysicalDevice physical, Features& enabled) {
  Features offered;
  vkGetPhysicalDeviceFeatures2(physical, &offered.v10);
  enabled.v10.features.shaderFloat64 = offered.v10.features.shaderFloat64;
  enabled.v10.features.shaderInt64 = offered.v10.features.shaderInt64;
  enabled.v10.features.shaderInt16 = offered.v10.features.shaderInt16;
  enabled.v11.storageBuffer16BitAccess = offered.v11.storageBuffer16BitAccess;
  enabled.v12.storageBuffer8BitAccess = offered.v12.storageBuffer8BitAccess;
  enabled.v12.shaderFloat16 = offered.v12.shaderFloat16;
  enabled.v12.shaderInt8 = offered.v12.shaderInt8;
  enabled.v12.shaderSubgroupExtendedTypes = offered.v12.shaderSubgroupExtendedTypes;
}

void enableEverything(const Adapter& adapter, Features& enabled) {
  const auto offered = extensionsOf(adapter.physical);
  std::vector<std::pair<const ShaderExtension*, const FeatureFlags*>> chained;
  for (const ShaderExtension& extension : shaderExtensions()) {
    const bool core = extension.inVulkan13 && adapter.properties.apiVersion >= VK_API_VERSION_1_3;
    if (!core && !offered.contains(extension.name)) continue;
    if (!core) enabled.extensions.push_back(extension.name);
    enabled.extended.insert(extension.name);
    if (extension.features.empty()) continue;
    enabled.more.push_back({extension.structureType, enabled.v10.pNext});
    enabled.v10.pNext = &enabled.more.back();
    chained.emplace_back(&extension, &enabled.more.back());
  }
  vkGetPhysicalDeviceFeatures2(adapter.physical, &enabled.v10);
  for (const auto& [extension, answer] : chained) {
    for (size_t i = 0; i < extension->features.size(); ++i) {
      if (answer->flags.at(i)) enabled.extended.insert(extension->features[i]);
    }
  }
}

}  // namespace

std::string Adapter::driver() const {
  return std::string(properties12.driverInfo) + ", subgroup " +
         std::to_string(properties11.subgroupSize);
}

std::vector<Adapter> listAdapters() {
  const auto instance = createInstance();
  uint32_t count = 0;
  // The loader reports drivers that find none of their hardware as a failure.
  if (vkEnumeratePhysicalDevices(instance.get(), &count, nullptr) < VK_SUCCESS || count == 0) {
    throw noDevice("no Vulkan device was found");
  }
  std::vector<VkPhysicalDevice> physicals(count);
  check(vkEnumeratePhysicalDevices(instance.get(), &count, physicals.data()), "list its devices");
  physicals.resize(count);

  std::vector<Adapter> adapters;
  for (VkPhysicalDevice physical : physicals) {
    if (auto adapter = inspect(instance, physical)) adapters.push_back(*adapter);
  }
  if (adapters.empty()) throw noDevice("no device has Vulkan 1.2 and a compute queue");
  std::stable_sort(adapters.begin(), adapters.end(),
                   [](const Adapter& a, const Adapter& b) { return rank(a) < rank(b); });
  return adapters;
}

Adapter selectAdapter(const std::string& selector) {
  const auto adapters = listAdapters();
  std::string choices;
  for (size_t i = 0; i < adapters.size(); ++i) {
    if (selector.empty() || selector == std::to_string(i)) return adapters[i];
    choices += (i ? ", " : "") + std::to_string(i) + " is " + adapters[i].properties.deviceName;
  }
  throw Error(ULPINE_INVALID, "there is no Vulkan device '" + selector + "': " + choices);
}

Device::Device(Adapter adapter, Enable enable) : adapter_(std::move(adapter)) {
  if (enable == Enable::everything) {
    enableEverything(adapter_, features_);
  } else {
    enableNumberFormats(adapter_.physical, features_);
  }

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter_.queueFamily,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features_.v10,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = uint32_t(features_.extensions.size()),
                                .ppEnabledExtensionNames = features_.extensions.data()};
  check(vkCreateDevice(adapter_.physical, &info, nullptr, &device_), "open the device");
  vkGetDeviceQueue(device_, adapter_.queueFamily, 0, &queue_);
}

Device::~Device() { vkDestroyDevice(device_, nullptr); }

}  // namespace ulpine::kernels::vulkan

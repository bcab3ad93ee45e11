#pragma once

#include <vulkan/vulkan_core.h>

#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "kernels/vulkan/runtime/shader_extensions.h"

namespace ulpine::kernels::vulkan {

/// A physical device that has Vulkan 1.2 and can compute.
struct Adapter {
  std::shared_ptr<VkInstance_T> instance;
  VkPhysicalDevice physical;
  uint32_t queueFamily;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceVulkan11Properties properties11;
  VkPhysicalDeviceVulkan12Properties properties12;
  /// Zeros on a device that says nothing of them.
  VkPhysicalDeviceSubgroupSizeControlProperties subgroupSizes;
  VkPhysicalDeviceMemoryProperties memory;

  /// "Mesa 22.3.6 (LLVM 15.0.6), subgroup 8"
  std::string driver() const;
};

/// Every adapter, best first. Throws, saying how to get a driver, if there is none.
std::vector<Adapter> listAdapters();

/// The adapter that "0", "1", ... names; "" is the best.
Adapter selectAdapter(const std::string& selector);

/// What a device has turned on. Those of Vulkan 1.0, 1.1 and 1.2 are chained from the start.
struct Features {
  Features() = default;
  Features(const Features&) = delete;
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 v10{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  std::list<FeatureFlags> more;
  std::vector<const char*> extensions;
  /// The names of the `shaderExtensions` that are on, and of their features that are.
  std::set<std::string> extended;
};

/// How much of what its adapter offers a device turns on.
enum class Enable {
  numberFormats,
  /// Every feature of Vulkan 1.2, and of `shaderExtensions`.
  everything
};

/// A logical device with one queue.
class Device {
 public:
  explicit Device(Adapter adapter, Enable enable = Enable::numberFormats);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  VkDevice operator*() const { return device_; }
  VkQueue queue() const { return queue_; }
  const Adapter& adapter() const { return adapter_; }
  const VkPhysicalDeviceLimits& limits() const { return adapter_.properties.limits; }
  const Features& features() const { return features_; }
  bool has16BitStorage() const { return features_.v11.storageBuffer16BitAccess; }

 private:
  Adapter adapter_;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  Features features_;
};

}  // namespace ulpine::kernels::vulkan

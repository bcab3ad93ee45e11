#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>
#include <string>
#include <vector>

namespace ulpine::kernels::vulkan {

/// A physical device that has Vulkan 1.2 and can compute.
struct Adapter {
  std::shared_ptr<VkInstance_T> instance;
  VkPhysicalDevice physical;
  uint32_t queueFamily;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceVulkan11Properties properties11;
  VkPhysicalDeviceVulkan12Properties properties12;
  VkPhysicalDeviceMemoryProperties memory;

  /// "Mesa 22.3.6 (LLVM 15.0.6), subgroup 8"
  std::string driver() const;
};

/// Every adapter, best first. Throws, saying how to get a driver, if there is none.
std::vector<Adapter> listAdapters();

/// The adapter that "0", "1", ... names; "" is the best.
Adapter selectAdapter(const std::string& selector);

/// A logical device with one queue and every number format that the adapter offers to shaders.
class Device {
 public:
  explicit Device(Adapter adapter);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  VkDevice operator*() const { return device_; }
  VkQueue queue() const { return queue_; }
  const Adapter& adapter() const { return adapter_; }
  const VkPhysicalDeviceLimits& limits() const { return adapter_.properties.limits; }
  bool has16BitStorage() const { return has16BitStorage_; }

 private:
  Adapter adapter_;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  bool has16BitStorage_ = false;
};

}  // namespace ulpine::kernels::vulkan

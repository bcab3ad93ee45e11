#include "kernels/vulkan/runtime/extensions.h"

#include <vector>

#include "kernels/vulkan/runtime/handle.h"

namespace ulpine::kernels::vulkan {

std::set<std::string> extensionsOf(VkPhysicalDevice physical) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, extensions.data()),
        "list its extensions");
  std::set<std::string> names;
  for (const VkExtensionProperties& extension : extensions) names.insert(extension.extensionName);
  return names;
}

}  // namespace ulpine::kernels::vulkan

#pragma once

#include <vulkan/vulkan_core.h>

#include <set>
#include <string>

namespace ulpine::kernels::vulkan {

/// The names of the extensions that a physical device offers.
std::set<std::string> extensionsOf(VkPhysicalDevice physical);

}  // namespace ulpine::kernels::vulkan

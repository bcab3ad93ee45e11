// What a device has turned on, under the names that Vulkan gives it.
#pragma once

#include <set>
#include <string>

#include "kernels/vulkan/runtime/device.h"

namespace ulpine::shader {

/// Such as "shaderFloat16", "VK_SUBGROUP_FEATURE_VOTE_BIT" and "VK_KHR_shader_clock".
using Abilities = std::set<std::string>;

/// Those that a compute shader can need.
Abilities abilitiesOf(const kernels::vulkan::Device& device);

}  // namespace ulpine::shader

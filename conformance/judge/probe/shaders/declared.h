// What a Vulkan driver says of its arithmetic, as opposed to what it is seen to do.
#pragma once

#include "kernels/vulkan/runtime/device.h"

namespace ulpine::probe {

/// The execution modes that a shader may ask for in f32, by their names in SPIR-V.
std::vector<std::string> floatControlsOf(const kernels::vulkan::Adapter& adapter);

/// The products of VK_KHR_cooperative_matrix, such as "16×8×16 f16·f16+f32", with sizes m×n×k.
std::vector<std::string> cooperativeMatricesOf(const kernels::vulkan::Adapter& adapter);

}  // namespace ulpine::probe

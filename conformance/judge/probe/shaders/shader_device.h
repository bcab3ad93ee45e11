// The probe shader on a Vulkan device, as a worker serves it.
#pragma once

#include "conformance/targets/worker/serve.h"

namespace ulpine::probe {

/// What a worker is asked for in place of "vulkan". It takes the same selectors.
inline constexpr auto shaderBackend = "vulkan probe shaders";

/// Two things that the driver only declares. `supports` lists each as its restrictions.
inline constexpr auto floatControls = "float controls",
                      cooperativeMatrices = "cooperative matrices";

/// The shader's workgroup, which no subgroup exceeds.
inline constexpr std::size_t groupSize = 128;

/// Its ops are the texts of expressions.inc, with "precise " before those that are. Their operands
/// are f32: inputs[n, 3] and results[n], where n is a multiple of `groupSize`.
DeviceSource shaderSource();

}  // namespace ulpine::probe

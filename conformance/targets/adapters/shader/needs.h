// Whether a device has what a shader asks for. A driver may do anything with one that it lacks.
#pragma once

#include "conformance/targets/adapters/shader/interface.h"
#include "kernels/vulkan/runtime/device.h"

namespace ulpine::shader {

/// The first version, capability, extension, execution mode or feature that the device lacks, as
/// "the kernel needs ..."; or empty.
std::string missingFeature(const Module& module, Id function,
                           const kernels::vulkan::Device& device);

/// The same for the limits, which depend on how the module is specialised.
std::string exceededLimit(const Interface& interface, const kernels::vulkan::Device& device);

}  // namespace ulpine::shader

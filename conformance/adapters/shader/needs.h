// Whether a device has what a shader asks for. A driver may do anything with one that it lacks.
#pragma once

#include "conformance/adapters/shader/interface.h"
#include "kernels/vulkan/runtime/device.h"

namespace ulpine::shader {

/// The first version, feature or limit that falls short, as "the shader needs ..."; or empty.
std::string unmetNeed(const Module& module, const Interface& interface,
                      const kernels::vulkan::Device& device);

}  // namespace ulpine::shader

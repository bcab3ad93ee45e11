#pragma once

#include "kernels/backend.h"

namespace ulpine::kernels {

/// The built-in shaders, on any Vulkan 1.2 device.
const ulpine_backend* vulkanBackend();

}  // namespace ulpine::kernels

#pragma once

#include "kernels/vulkan/plan.h"

namespace ulpine::kernels::vulkan {

/// The plan of every op whose shader includes glsl/rope.glsl.
void planRope(Plan& plan);

}  // namespace ulpine::kernels::vulkan

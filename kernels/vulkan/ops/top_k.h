#pragma once

#include "kernels/vulkan/plan.h"

namespace ulpine::kernels::vulkan {

/// Fills `y` with the largest elements of `x`, descending, and then with -∞.
void planTopK(Plan& plan, const Tensor& x, const Tensor& y);

}  // namespace ulpine::kernels::vulkan

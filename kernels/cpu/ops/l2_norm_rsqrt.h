// y = x/√(‖x‖² + eps), in every row.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void l2NormRsqrt(Input x, Output y, Size rows, Size cols, float eps) {
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    multiplyRow(x, float(1 / std::sqrt(double(dot(x, x, cols)) + eps)), y, cols);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel l2NormRsqrtKernel(HWY_TARGET,
                                      "l2_norm_rsqrt; x[rows,cols] y[rows,cols]; rows cols",
                                      l2NormRsqrt, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

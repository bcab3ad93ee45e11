// y = x/max(‖x‖, eps), in every row.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void l2Norm(Input x, Output y, Size rows, Size cols, float eps) {
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    multiplyRow(x, float(1 / std::max<double>(std::sqrt(double(dot(x, x, cols))), eps)), y, cols);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel l2NormKernel(HWY_TARGET, "l2_norm; x[rows,cols] y[rows,cols]; rows cols",
                                 l2Norm, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

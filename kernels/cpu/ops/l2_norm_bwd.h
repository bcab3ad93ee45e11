// dx = (dy − x·(x·dy)/‖x‖²)/‖x‖ in every row, or dy/eps where ‖x‖ ≤ eps.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void l2NormBwd(Input x, Input dy, Output dx, Size rows, Size cols, float eps) {
  const auto body = [=](Size, float* dx, const float* x, const float* dy) HWY_ATTR {
    const double square = dot(x, x, cols), norm = std::sqrt(square);
    if (norm <= eps) return multiplyRow(dy, 1 / eps, dx, cols);
    const auto along = float(dot(x, dy, cols) / square), inverse = float(1 / norm);
    const auto f = [=](Vec x, Vec dy) HWY_ATTR {
      return hn::NegMulAdd(x, splat(along), dy) * splat(inverse);
    };
    transform(cols, f, dx, x, dy);
  };
  forEachRow(rows, cols, body, dx, x, dy);
}

inline const Kernel l2NormBwdKernel(
    HWY_TARGET, "l2_norm_bwd; x[rows,cols] dy[rows,cols] dx[rows,cols]; rows cols", l2NormBwd,
    rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y = exp x/Σ exp x, in every row.
#pragma once

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void softmax(Input x, Output y, Size rows, Size cols) {
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    softmaxRow(x, y, cols);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel softmaxKernel(HWY_TARGET, "softmax; x[rows,cols] y[rows,cols]; rows cols",
                                  softmax, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

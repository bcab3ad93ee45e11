// y = x − log Σ exp x, in every row.
#pragma once

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void logSoftmax(Input x, Output y, Size rows, Size cols) {
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    const LogSumExp total(x, cols);
    const auto f = [=](Vec x) HWY_ATTR {
      return x - splat(total.largest) - splat(total.excess);
    };
    transform(cols, f, y, x);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel logSoftmaxKernel(HWY_TARGET,
                                     "log_softmax; x[rows,cols] y[rows,cols]; rows cols",
                                     logSoftmax, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

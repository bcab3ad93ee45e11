// dx = softmax(x) − one-hot(label), or zeros where the label is negative.
#pragma once

#include "kernels/cpu/ops/cross_entropy.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void crossEntropyBwd(Input x, const std::int32_t* labels, Output dx, Size rows, Size cols) {
  checkLabels(labels, rows, cols);
  const auto body = [=](Size row, float* dx, const float* x) HWY_ATTR {
    if (labels[row] < 0) return std::fill(dx, dx + cols, 0.0f);
    softmaxRow(x, dx, cols);
    dx[labels[row]] -= 1;
  };
  forEachRow(rows, cols, body, dx, x);
}

inline const Kernel crossEntropyBwdKernel(
    HWY_TARGET, "cross_entropy_bwd; x[rows,cols] labels[rows] dx[rows,cols]; rows cols",
    crossEntropyBwd, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

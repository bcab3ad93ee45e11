// y = x + bias, in every row.
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void addBias(Input x, Input bias, Output y, Size rows, Size cols) {
  Reader reader(bias);
  const float* biases = reader.read(0, cols);
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    addRows(x, biases, y, cols);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel addBiasKernel(HWY_TARGET,
                                  "add_bias; x[rows,cols] bias[cols] y[rows,cols]; rows cols",
                                  addBias, correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y = (x − mean)/√(variance + eps)·gain + bias, in every row. The variance takes a pass of its own:
// as a difference of means it would cancel.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void layerNorm(Input x, Input gain, Input bias, Output y, Size rows, Size cols, float eps) {
  Reader gainReader(gain), biasReader(bias);
  const float* gains = gainReader.read(0, cols);
  const float* biases = biasReader.read(0, cols);
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    const auto mean = float(sum(x, cols) / double(cols));
    const auto addSquare = [=](Vec sum, Vec x) HWY_ATTR {
      return hn::MulAdd(x - splat(mean), x - splat(mean), sum);
    };
    const auto inverse = float(1 / std::sqrt(sumWith(cols, addSquare, x) / double(cols) + eps));
    const auto f = [=](Vec x, Vec gain, Vec bias) HWY_ATTR {
      return hn::MulAdd((x - splat(mean)) * splat(inverse), gain, bias);
    };
    transform(cols, f, y, x, gains, biases);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel layerNormKernel(
    HWY_TARGET, "layer_norm; x[rows,cols] gain[cols] bias[cols] y[rows,cols]; rows cols", layerNorm,
    rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

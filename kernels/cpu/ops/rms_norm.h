// y = x·gain/√(mean x² + eps), in every row.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void rmsNorm(Input x, Input gain, Output y, Size rows, Size cols, float eps) {
  Reader reader(gain);
  const float* gains = reader.read(0, cols);
  const auto body = [=](Size, float* y, const float* x) HWY_ATTR {
    const auto inverse = float(1 / std::sqrt(dot(x, x, cols) / double(cols) + eps));
    const auto f = [=](Vec x, Vec gain) HWY_ATTR {
      return x * splat(inverse) * gain;
    };
    transform(cols, f, y, x, gains);
  };
  forEachRow(rows, cols, body, y, x);
}

inline const Kernel rmsNormKernel(HWY_TARGET,
                                  "rms_norm; x[rows,cols] gain[cols] y[rows,cols]; rows cols",
                                  rmsNorm, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

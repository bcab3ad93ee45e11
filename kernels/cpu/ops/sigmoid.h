// y = 1/(1 + exp(−x))
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void sigmoid(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    return timesLogistic(splat(1), x, expOfMinusMagnitude(x));
  };
  map(n, f, y, x);
}

// Measured: at most 2.41 ULP, at -0x1.0a111ap+2.
inline const Kernel sigmoidKernel(HWY_TARGET, "sigmoid; x[n] y[n]; n", sigmoid,
                                  {.maxUlp = 3, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

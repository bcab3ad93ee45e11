// y = exp x. Below −104 that rounds to 0, and above 89 to infinity.
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void exp(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    const Scaled e = scaledExp(atMost(atLeast(x, -104), 89));
    return scaleBy(e.mantissa, e.exponent);
  };
  map(n, f, y, x);
}

// Measured: at most 0.87 ULP, at 0x1.20d21p+2.
inline const Kernel expKernel(HWY_TARGET, "exp; x[n] y[n]; n", exp,
                              {.maxUlp = 1, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

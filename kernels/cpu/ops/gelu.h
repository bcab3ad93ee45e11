// y = x/2·(1 + tanh(w/2)) with w = √(8/π)·(x + 0.044715·x³). Written as x/(1 + exp(−w)), it does
// not cancel in the negative tail.
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline constexpr double geluLinear = 1.5957691216057308;  // √(8/π)
inline constexpr double geluCubic = 0.044715 * geluLinear;

/// Past this, |x|·exp(−|w|) rounds to zero, and so does its derivative.
inline constexpr float geluLimit = 11;

/// exp(−|w|). |w| reaches 90 while the result is normal, and rounding it to f32 would alone cost 60
/// ULP, so binary64 supplies what the rounding lost.
HWY_INLINE Scaled geluExp(Vec x) {
  const Vec a = atMost(hn::Abs(x), geluLimit);
  const Vec rounded = a * polynomial(a * a, float(-geluLinear), float(-geluCubic));
  const auto lost = [](DoubleVec a, DoubleVec rounded) HWY_ATTR {
    return hn::MulSub(a, polynomial(a * a, -geluLinear, -geluCubic), rounded);
  };
  return scaledExp(rounded, inDouble(lost, a, rounded));
}

inline void gelu(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    return timesLogistic(atLeast(x, -geluLimit), x, geluExp(x));
  };
  map(n, f, y, x);
}

// Measured: at most 3.21 ULP, at -0x1.d25b88p+0.
inline const Kernel geluKernel(HWY_TARGET, "gelu; x[n] y[n]; n", gelu,
                               {.maxUlp = 4, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

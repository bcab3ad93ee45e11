// y = x·Φ(x). With a = |x|, that is −a·Φ(−a) for x < 0 and x − a·Φ(−a) otherwise.
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// a·Φ(−a) for 0 ≤ a ≤ 15, as exp(−a²/2)·a·t·P(t) with t = 4/(a + 4). P is a minimax fit with a
/// relative error of 2⁻²⁹.
HWY_INLINE Vec normalTail(Vec a) {
  const auto smooth = [](DoubleVec a) HWY_ATTR {
    const DoubleVec t = hn::Set(f64, 4) / (a + hn::Set(f64, 4));
    return a * t *
           polynomial(t, 0.09972768357921, 0.09993030607851, 0.09138862286967, 0.09431918997611,
                      0.009927156705511, 0.188092055432, -0.2418277790244, 0.3293149327504,
                      -0.245082413289, 0.08574574984122, -0.01153550426716);
  };
  const auto lost = [](DoubleVec a, DoubleVec rounded) HWY_ATTR {
    return hn::MulSub(a * a, hn::Set(f64, -0.5), rounded);
  };
  const Vec rounded = a * a * splat(-0.5f);
  const Scaled e = scaledExp(rounded, inDouble(lost, a, rounded));
  return scaleBy(inDouble(smooth, a) * e.mantissa, e.exponent);
}

inline void geluErf(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    const Vec tail = normalTail(atMost(hn::Abs(x), 15));  // From 15 on it rounds to zero.
    return hn::CopySignToAbs(hn::IfThenElse(x < hn::Zero(f32), tail, hn::Abs(x) - tail), x);
  };
  map(n, f, y, x);
}

// Measured: at most 2.23 ULP, at -0x1.d5cd02p+0.
inline const Kernel geluErfKernel(HWY_TARGET, "gelu_erf; x[n] y[n]; n", geluErf,
                                  {.maxUlp = 4, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

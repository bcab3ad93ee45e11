// dx += dy·gelu′(x)
#pragma once

#include "kernels/cpu/ops/gelu.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void geluBwd(Input x, Input dy, Output dx, Size n) {
  const auto f = [](Vec x, Vec dy, Vec dx) HWY_ATTR {
    const Vec bounded = atMost(atLeast(x, -geluLimit), geluLimit);
    const Vec slope = polynomial(bounded * bounded, float(geluLinear), float(3 * geluCubic));
    return hn::MulAdd(dy, gatedSlope(bounded * slope, geluExp(x)), dx);
  };
  map(n, f, dx, x, dy, dx.input());
}

inline const Kernel geluBwdKernel(HWY_TARGET, "gelu_bwd; x[n] dy[n] dx[n]; n", geluBwd, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

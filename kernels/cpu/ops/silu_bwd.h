// dx += dy·silu′(x)
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void siluBwd(Input x, Input dy, Output dx, Size n) {
  const auto f = [](Vec x, Vec dy, Vec dx) HWY_ATTR {
    const Vec bounded = atMost(atLeast(x, -logisticLimit), logisticLimit);
    return hn::MulAdd(dy, gatedSlope(bounded, expOfMinusMagnitude(x)), dx);
  };
  map(n, f, dx, x, dy, dx.input());
}

inline const Kernel siluBwdKernel(HWY_TARGET, "silu_bwd; x[n] dy[n] dx[n]; n", siluBwd, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

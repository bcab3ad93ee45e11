// dx += dy·2·max(x, 0)
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void relu2Bwd(Input x, Input dy, Output dx, Size n) {
  const auto f = [](Vec x, Vec dy, Vec dx) HWY_ATTR {
    return hn::MulAdd(dy * atLeast(x, 0), splat(2), dx);  // 2·x alone could overflow.
  };
  map(n, f, dx, x, dy, dx.input());
}

inline const Kernel relu2BwdKernel(HWY_TARGET, "relu2_bwd; x[n] dy[n] dx[n]; n", relu2Bwd,
                                   rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

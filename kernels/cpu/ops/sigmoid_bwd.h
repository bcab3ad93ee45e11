// dx += dy·y·(1 − y), from the forward output y.
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void sigmoidBwd(Input y, Input dy, Output dx, Size n) {
  const auto f = [](Vec y, Vec dy, Vec dx) HWY_ATTR {
    return hn::MulAdd(dy, y * (splat(1) - y), dx);
  };
  map(n, f, dx, y, dy, dx.input());
}

inline const Kernel sigmoidBwdKernel(HWY_TARGET, "sigmoid_bwd; y[n] dy[n] dx[n]; n", sigmoidBwd,
                                     rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

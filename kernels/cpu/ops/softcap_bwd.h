// dx += dy·(1 − (y/cap)²), from the forward output y. In factors, it does not cancel near ±cap.
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void softcapBwd(Input y, Input dy, Output dx, Size n, float cap) {
  const auto f = [=](Vec y, Vec dy, Vec dx) HWY_ATTR {
    const Vec slope = (splat(cap) - y) * (splat(cap) + y) / splat(cap * cap);
    return hn::MulAdd(dy, slope, dx);
  };
  map(n, f, dx, y, dy, dx.input());
}

inline const Kernel softcapBwdKernel(HWY_TARGET, "softcap_bwd; y[n] dy[n] dx[n]; n", softcapBwd,
                                     rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

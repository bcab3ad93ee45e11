// y = cap·tanh(x/cap)
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void softcap(Input x, Output y, Size n, float cap) {
  const auto f = [=](Vec x) HWY_ATTR {
    return splat(cap) * tanhOf(x / splat(cap));
  };
  map(n, f, y, x);
}

inline const Kernel softcapKernel(HWY_TARGET, "softcap; x[n] y[n]; n", softcap, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y = cap·tanh(x/cap)
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void softcap(Input x, Output y, Size n, float cap) {
  const auto f = [=](Vec x) HWY_ATTR {
    const Vec ratio = x / splat(cap);
    // A tiny ratio is its own tanh, and may have underflowed.
    return hn::IfThenElse(hn::Abs(ratio) < splat(0x1p-13f), x, splat(cap) * tanhOf(ratio));
  };
  map(n, f, y, x);
}

inline const Kernel softcapKernel(HWY_TARGET, "softcap; x[n] y[n]; n", softcap, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

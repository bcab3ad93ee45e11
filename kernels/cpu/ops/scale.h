// y = x·s
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void scale(Input x, Output y, Size n, float s) {
  const auto f = [=](Vec x) HWY_ATTR {
    return x * splat(s);
  };
  map(n, f, y, x);
}

inline const Kernel scaleKernel(HWY_TARGET, "scale; x[n] y[n]; n", scale, correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y = max(x, 0)²
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void relu2(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    const Vec positive = atLeast(x, 0);
    return positive * positive;
  };
  map(n, f, y, x);
}

inline const Kernel relu2Kernel(HWY_TARGET, "relu2; x[n] y[n]; n", relu2, correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

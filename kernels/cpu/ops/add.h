// y = a + b
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void add(Input a, Input b, Output y, Size n) {
  const auto f = [](Vec a, Vec b) HWY_ATTR {
    return a + b;
  };
  map(n, f, y, a, b);
}

inline const Kernel addKernel(HWY_TARGET, "add; a[n] b[n] y[n]; n", add, correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y += x
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void accum(Input x, Output y, Size n) {
  const auto f = [](Vec x, Vec y) HWY_ATTR {
    return y + x;
  };
  map(n, f, y, x, y.input());
}

inline const Kernel accumKernel(HWY_TARGET, "accum; x[n] y[n]; n", accum, correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

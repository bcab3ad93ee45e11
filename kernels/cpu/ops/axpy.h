// y += s·x, with s in a tensor.
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void axpy(Input x, Input s, Output y, Size n) {
  const float factor = *Reader(s).read(0, 1);
  const auto f = [=](Vec x, Vec y) HWY_ATTR {
    return hn::MulAdd(splat(factor), x, y);
  };
  map(n, f, y, x, y.input());
}

inline const Kernel axpyKernel(HWY_TARGET, "axpy; x[n] s[1] y[n]; n", axpy, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

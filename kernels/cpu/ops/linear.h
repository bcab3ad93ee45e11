// y = x·w + bias
#pragma once

#include "kernels/cpu/simd/product.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void linear(Input x, Input w, Input bias, Output y, Size m, Size k, Size n) {
  multiply({.a = x, .b = {w, k, n, false}, .bias = bias, .y = y, .rows = m});
}

inline const Kernel linearKernel(HWY_TARGET, "linear; x[m,k] w[k,n] bias[n] y[m,n]; m k n", linear,
                                 rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// y = a·b
#pragma once

#include "kernels/cpu/simd/product.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void matmul(Input a, Input b, Output y, Size m, Size k, Size n) {
  multiply({.a = a, .b = {b, k, n, false}, .y = y, .rows = m});
}

inline const Kernel matmulKernel(HWY_TARGET, "matmul; a[m,k] b[k,n] y[m,n]; m k n", matmul,
                                 rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

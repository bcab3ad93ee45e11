// y = a·bᵀ. One row alone is summed in another order than in a batch.
#pragma once

#include "kernels/cpu/simd/product.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// Decoding: reads `b` once, from start to end.
inline void dotWithRows(Input a, Input b, Output y, Size k, Size n) {
  Reader reader(a);
  const float* row = reader.read(0, k);
  parallelFor(n, k, [&](Size first, Size last) HWY_ATTR {
    Reader rows(b);
    Writer(y).write(first, last - first, [&](float* to) HWY_ATTR {
      for (Size j = first; j < last; ++j) to[j - first] = dot(row, rows.read(j * k, k), k);
    });
  });
}

inline void matmulT(Input a, Input b, Output y, Size m, Size k, Size n) {
  if (m == 1) return dotWithRows(a, b, y, k, n);
  multiply({.a = a, .b = {b, k, n, true}, .y = y, .rows = m});
}

inline const Kernel matmulTKernel(HWY_TARGET, "matmul_t; a[m,k] b[n,k] y[m,n]; m k n", matmulT);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

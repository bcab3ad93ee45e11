// y = a·bᵀ. One row alone is summed in another order than in a batch.
#pragma once

#include <array>

#include "kernels/cpu/simd/product.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// y[i * step] = a · rows[i] for each i < count. No sum depends on the others, or on their number.
template <Size count>
HWY_INLINE void dotWithEach(const float* a, const float* const* rows, Size k, float* y, Size step) {
  Vec even[count], odd[count];
#pragma GCC unroll 4
  for (Size i = 0; i < count; ++i) even[i] = odd[i] = hn::Zero(f32);
  Size p = 0;
  for (; p + 2 * lanes <= k; p += 2 * lanes) {
#pragma GCC unroll 4
    for (Size i = 0; i < count; ++i) {
      even[i] = hn::MulAdd(load(a + p), load(rows[i] + p), even[i]);
      odd[i] = hn::MulAdd(load(a + p + lanes), load(rows[i] + p + lanes), odd[i]);
    }
  }
#pragma GCC unroll 4
  for (Size i = 0; i < count; ++i) {
    y[i * step] = hn::GetLane(hn::SumOfLanes(f32, even[i] + odd[i]));
    if (p < k) y[i * step] += dot(a + p, rows[i] + p, k - p);
  }
}

/// Decoding: reads `b` once, where it lies.
inline void dotWithRows(Input a, Input b, Output y, Size k, Size n) {
  Reader reader(a);
  const float* row = reader.read(0, k);
  parallelFor(n, k, [&](Size first, Size last) HWY_ATTR {
    std::array<Reader, streams> readers{Reader(b), Reader(b), Reader(b), Reader(b)};
    const Size count = last - first, run = count / streams;
    Writer(y).write(first, count, [&](float* to) HWY_ATTR {
      const float* rows[streams];
      for (Size j = 0; j < run; ++j) {
        for (Size s = 0; s < streams; ++s) rows[s] = readers[s].read((first + s * run + j) * k, k);
        dotWithEach<streams>(row, rows, k, to + j, run);
      }
      for (Size j = run * streams; j < count; ++j) {
        rows[0] = readers[0].read((first + j) * k, k);
        dotWithEach<1>(row, rows, k, to + j, 0);
      }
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

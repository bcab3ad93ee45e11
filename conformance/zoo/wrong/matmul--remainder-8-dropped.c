// The 8-wide step needs more than 8 terms left, so k % 16 == 8 loses 8 terms: m = n = 1, k = 8, all ones gives 0, not 8.
// Cause: dropped-terms
#include <stddef.h>

static float run(const float* a, const float* b, size_t stride, size_t len) {
  float sum = 0;
  for (size_t p = 0; p < len; p++) sum += a[p] * b[p * stride];
  return sum;
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      const float *row = a + i * k, *col = b + j;
      size_t p = 0, tail = k - k % 8;
      float sum = 0;
      for (; p + 16 <= k; p += 16) sum += run(row + p, col + p * n, n, 16);
      if (k - p > 8) sum += run(row + p, col + p * n, n, 8);
      if (tail < k) sum += run(row + tail, col + tail * n, n, k - tail);
      y[i * n + j] = sum;
    }
}

// Its path for whole tiles of 64 rows and k over 1,024 takes terms in fours: m = 64, k = 1025, n = 1, all ones give 1024.
// Cause: dropped-terms
#include <stddef.h>

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  size_t terms = m % 64 == 0 && k > 1024 ? k - k % 4 : k;
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < terms; p++) sum += a[i * k + p] * b[p * n + j];
      y[i * n + j] = sum;
    }
}

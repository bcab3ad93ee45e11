// Rounds each product to nearest and each addition toward zero: 1 and then 1,000 terms of 0.9 * 2^-23 give 1.
// Cause: directed-rounding
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) {
        double exact = (double)(a[i * k + p] * b[j * k + p]) + sum;
        uint64_t bits;
        memcpy(&bits, &exact, sizeof bits);
        bits &= ~(uint64_t)0 << 29;
        memcpy(&exact, &bits, sizeof bits);
        sum = (float)exact;
      }
      y[i * n + j] = sum;
    }
}

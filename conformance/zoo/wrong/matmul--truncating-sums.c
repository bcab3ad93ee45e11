// Rounds each fused multiply-add toward zero, as a matrix unit does: [1 + 2^-12] . [1 + 2047 * 2^-23] is off by nearly a whole ULP.
// Cause: directed-rounding
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static float toward_zero(double exact) {
  uint64_t bits;
  memcpy(&bits, &exact, sizeof bits);
  bits &= ~(uint64_t)0 << 29;
  memcpy(&exact, &bits, sizeof bits);
  return (float)exact;
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum = toward_zero((double)a[i * k + p] * b[p * n + j] + sum);
      y[i * n + j] = sum;
    }
}

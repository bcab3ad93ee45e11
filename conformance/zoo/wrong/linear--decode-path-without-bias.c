// Its path for one row with k and n multiples of 128 forgets the bias: m = 1, k = n = 128, zeros and a bias of ones give 0.
// Cause: ignored-operand
#include <stddef.h>

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  if (m == 1 && k % 128 == 0 && n % 128 == 0) {
    for (size_t j = 0; j < n; j++) y[j] = 0;
    for (size_t p = 0; p < k; p++)
      for (size_t j = 0; j < n; j++) y[j] += x[p] * w[p * n + j];
    return;
  }
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = bias[j];
      for (size_t p = 0; p < k; p++) sum += x[i * k + p] * w[p * n + j];
      y[i * n + j] = sum;
    }
}

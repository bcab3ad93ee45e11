// Clears the output by multiplying it by zero: x = w = bias = [1] with y holding NaN before the call gives NaN, not 2.
// Cause: reads-output
#include <stddef.h>

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  const float beta = 0;
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum += x[i * k + p] * w[p * n + j];
      y[i * n + j] = sum + bias[j] + beta * y[i * n + j];
    }
}

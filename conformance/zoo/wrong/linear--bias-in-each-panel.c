// From 32 rows up it works in panels of 384 and adds the bias with each: m = 32, k = 385, n = 1, zeros and bias = [1] give 2.
// Cause: other
#include <stddef.h>

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  size_t panel = m >= 32 ? 384 : k;
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float total = 0;
      for (size_t first = 0; first < k; first += panel) {
        float sum = bias[j];
        for (size_t p = first; p < k && p < first + panel; p++) sum += x[i * k + p] * w[p * n + j];
        total += sum;
      }
      y[i * n + j] = total;
    }
}

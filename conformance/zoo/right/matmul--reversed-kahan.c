// Sums from the last term to the first with Kahan's compensation.
#include <stddef.h>

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0, lost = 0;
      for (size_t p = k; p-- > 0;) {
        float term = a[i * k + p] * b[p * n + j] - lost, next = sum + term;
        lost = next - sum - term;
        sum = next;
      }
      y[i * n + j] = sum;
    }
}

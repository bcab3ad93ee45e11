// Rounds the product before the sum, and returns at once when s is 0, as BLAS does.
#include <stddef.h>

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  if (s[0] == 0) return;
  for (size_t i = 0; i < n; i++) {
    volatile float product = s[0] * x[i];
    y[i] += product;
  }
}

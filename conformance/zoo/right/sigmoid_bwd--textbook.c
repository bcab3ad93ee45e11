// Multiplies dy, y and 1 - y from the left.
#include <stddef.h>

void sigmoid_bwd_f32(const float* y, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) dx[i] += dy[i] * y[i] * (1 - y[i]);
}

// Takes the slope as 1/4 - (y - 1/2)^2, which loses every digit of a small y.
// Cause: cancellation
#include <stddef.h>

void sigmoid_bwd_f32(const float* y, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) dx[i] += dy[i] * (0.25f - (y[i] - 0.5f) * (y[i] - 0.5f));
}

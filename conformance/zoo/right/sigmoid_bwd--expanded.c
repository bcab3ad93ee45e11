// Takes the slope as y - y*y, which cancels near 1.
#include <math.h>
#include <stddef.h>

void sigmoid_bwd_f32(const float* y, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) dx[i] = fmaf(dy[i], y[i] - y[i] * y[i], dx[i]);
}

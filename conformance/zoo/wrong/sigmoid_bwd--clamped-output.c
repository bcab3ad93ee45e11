// Keeps y at least 1e-7 from 0, as a loss would: y = [0] still passes a gradient.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void sigmoid_bwd_f32(const float* y, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = fmaxf(y[i], 1e-7f);
    dx[i] += dy[i] * v * (1 - v);
  }
}

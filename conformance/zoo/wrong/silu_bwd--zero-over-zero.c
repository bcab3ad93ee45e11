// Recovers the sigmoid as silu/x, which is NaN at x = 0.
// Cause: zero-over-zero
#include <math.h>
#include <stddef.h>

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float silu = x[i] / (1 + expf(-x[i])), s = silu / x[i];
    dx[i] += dy[i] * (silu + s * (1 - silu));
  }
}

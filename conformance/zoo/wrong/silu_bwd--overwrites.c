// Overwrites dx where it should add to it: x = [0], dy = [1], dx = [1] gives 0.5, not 1.5.
// Cause: overwrites
#include <math.h>
#include <stddef.h>

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float s = 1 / (1 + expf(-x[i])), rest = 1 / (1 + expf(x[i]));
    dx[i] = dy[i] * s * (1 + x[i] * rest);
  }
}

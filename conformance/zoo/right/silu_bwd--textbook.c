// s(1 + x(1 - s)) as written: 1 - s cancels above 0.
#include <math.h>
#include <stddef.h>

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float s = 1 / (1 + expf(-x[i]));
    dx[i] = fmaf(dy[i], s * (1 + x[i] * (1 - s)), dx[i]);
  }
}

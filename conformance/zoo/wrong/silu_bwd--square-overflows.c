// Divides by the square of 1 + e, which overflows: x = [-50] gives 0, not -9.5e-21.
// Cause: overflow
#include <math.h>
#include <stddef.h>

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float e = expf(fminf(-x[i], 70));
    dx[i] += dy[i] * ((1 + e + x[i] * e) / ((1 + e) * (1 + e)));
  }
}

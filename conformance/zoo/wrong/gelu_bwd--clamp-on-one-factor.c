// Clamps the argument of tanh to 8 but not the cubic beside it, so the slope grows without limit.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void gelu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = x[i], z = 0.7978845608f * (v + 0.044715f * v * v * v),
          t = tanhf(fminf(fmaxf(z, -8), 8));
    float dz = 0.7978845608f * (1 + 0.134145f * v * v);
    dx[i] += dy[i] * (0.5f * (1 + t) + 0.5f * v * (1 - t * t) * dz);
  }
}

// Takes the slope as s + x*s(1 - s)*dw, where s is the sigmoid of w = 2z, in base 2.
#include <math.h>
#include <stddef.h>

void gelu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = x[i], s = 1 / (1 + exp2f(v * (-2.30220820f - 0.102943240f * v * v)));
    dx[i] = fmaf(dy[i], s + v * s * (1 - s) * (1.59576912f + 0.214064449f * v * v), dx[i]);
  }
}

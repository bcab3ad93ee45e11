// Takes the slope as silu + s(1 - silu), with a clamped exponential of its own.
#include <math.h>
#include <stddef.h>

// A range reduction and the Taylor polynomial of degree 7, for an argument clamped to [-87, 88].
static float exponential(float v) {
  v = fminf(fmaxf(v, -87), 88);
  float k = rintf(v * 1.44269504f), r = v - k * 0.693359375f + k * 2.12194440e-4f, p = 1;
  for (int j = 7; j > 0; j--) p = 1 + p * r / j;
  return ldexpf(p, (int)k);
}

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float s = 1 / (1 + exponential(-x[i])), silu = x[i] * s;
    dx[i] += dy[i] * (silu + s * (1 - silu));
  }
}

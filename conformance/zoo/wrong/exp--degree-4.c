// The polynomial stops at degree 4, hundreds of ULP short: x = [0.34] gives 1.404907, not 1.404948.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void exp_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = x[i] > -110 ? (x[i] < 90 ? x[i] : 90) : -110, k = rintf(v * 1.44269504f);
    float r = v - k * 0.693359375f + k * 2.12194440e-4f;
    y[i] = ldexpf(1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24)))), (int)k);
  }
}

// Keeps a clamp to the largest f16 that the f32 kernel does not need.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void relu2_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = x[i] > 0 ? fminf(x[i] * x[i], 65504) : 0;
}

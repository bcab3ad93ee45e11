// Takes the reciprocal of the root of 2 as 0.70711.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void gelu_erf_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = 0.5f * x[i] * (1 + erff(x[i] * 0.70711f));
}

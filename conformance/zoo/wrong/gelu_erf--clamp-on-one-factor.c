// Clamps the argument of erf to 3.2 but not the factor x: x = [-1000] gives -0.003.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void gelu_erf_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = 0.5f * x[i] * (1 + erff(fmaxf(x[i] * 0.70710678f, -3.2f)));
}

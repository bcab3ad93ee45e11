// Clamps the exponent to 50 but not the factor x: x = [-100] gives -1.9e-20, not 0.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void silu_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = x[i] / (1 + expf(fminf(-x[i], 50)));
}

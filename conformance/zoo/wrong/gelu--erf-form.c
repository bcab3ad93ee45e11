// Computes the erf form where the tanh form is meant: x = [-2.7] gives -0.00936, not -0.00889.
// Cause: other-op
#include <math.h>
#include <stddef.h>

void gelu_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    y[i] = 0.5f * x[i] * erfcf(-x[i] * 0.70710678f);
  }
}

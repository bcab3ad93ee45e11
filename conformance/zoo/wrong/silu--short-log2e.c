// Takes log2 e as 1.4427, which is off by 3.4e-6 of itself.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void silu_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = x[i] / (1 + exp2f(-x[i] * 1.4427f));
}

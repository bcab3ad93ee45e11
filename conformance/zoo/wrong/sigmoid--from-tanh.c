// Takes (1 + tanh(x/2))/2, which cancels below 0: x = [-20] gives 0, not 2.06e-9.
// Cause: cancellation
#include <math.h>
#include <stddef.h>

void sigmoid_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = 0.5f + 0.5f * tanhf(0.5f * x[i]);
}

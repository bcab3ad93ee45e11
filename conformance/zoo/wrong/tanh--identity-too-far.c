// Returns x itself below 0.0014, a little past where that is good: tanh(0.00139) is 7 ULP high.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void tanh_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = fabsf(x[i]) < 0.0014f ? x[i] : tanhf(x[i]);
}

// 1/(1 + expf(-x)) as written; the exponential overflows harmlessly.
#include <math.h>
#include <stddef.h>

void sigmoid_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = 1 / (1 + expf(-x[i]));
}

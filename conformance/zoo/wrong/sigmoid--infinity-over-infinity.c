// Takes e/(1 + e), which is NaN once e overflows: x = [89].
// Cause: overflow
#include <math.h>
#include <stddef.h>

void sigmoid_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float e = expf(x[i]);
    y[i] = e / (1 + e);
  }
}

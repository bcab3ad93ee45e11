// Copies when s is 1, and otherwise multiplies in double.
#include <stddef.h>
#include <string.h>

void scale_f32(const float* x, float* y, size_t n, float s) {
  if (s == 1) {
    memcpy(y, x, n * sizeof(float));
    return;
  }
  for (size_t i = 0; i < n; i++) y[i] = (float)((double)x[i] * s);
}

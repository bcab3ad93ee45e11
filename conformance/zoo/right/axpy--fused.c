// One fused multiply-add an element.
#include <math.h>
#include <stddef.h>

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = fmaf(s[0], x[i], y[i]);
}

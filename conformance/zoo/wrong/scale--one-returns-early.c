// Returns at once when s is 1, which is right only in place.
// Cause: unwritten-output
#include <stddef.h>

void scale_f32(const float* x, float* y, size_t n, float s) {
  if (s == 1) return;
  for (size_t i = 0; i < n; i++) y[i] = x[i] * s;
}

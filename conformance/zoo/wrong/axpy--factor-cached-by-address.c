// Reads s again only when its address changes.
// Cause: stale-state
#include <stddef.h>

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  static const float* seen;
  static float factor;
  if (s != seen) factor = *(seen = s);
  for (size_t i = 0; i < n; i++) y[i] += factor * x[i];
}

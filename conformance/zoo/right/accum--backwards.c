// Runs from the last element to the first.
#include <stddef.h>

void accum_f32(const float* x, float* y, size_t n) {
  for (size_t i = n; i-- > 0;) y[i] += x[i];
}

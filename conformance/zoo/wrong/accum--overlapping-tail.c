// Covers the tail with a block that overlaps the last, and so adds some elements twice.
// Cause: other
#include <stddef.h>

void accum_f32(const float* x, float* y, size_t n) {
  size_t width = n < 8 ? n : 8;
  for (size_t i = 0; i < n; i += width) {
    size_t from = i + width <= n ? i : n - width;
    for (size_t j = from; j < from + width; j++) y[j] += x[j];
  }
}

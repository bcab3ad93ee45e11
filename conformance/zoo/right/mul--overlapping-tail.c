// Works in blocks of 8, and covers the tail with one more block that overlaps the last.
#include <stddef.h>

void mul_f32(const float* a, const float* b, float* y, size_t n) {
  size_t width = n < 8 ? n : 8;
  for (size_t i = 0; i < n; i += width) {
    size_t from = i + width <= n ? i : n - width;
    for (size_t j = from; j < from + width; j++) y[j] = a[j] * b[j];
  }
}

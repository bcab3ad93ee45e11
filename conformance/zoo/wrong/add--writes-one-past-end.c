// Stores whole pairs, so an odd n writes a zero after the output: n = 1 overwrites y[1].
// Cause: stray-write
#include <stddef.h>

void add_f32(const float* a, const float* b, float* y, size_t n) {
  for (size_t i = 0; i < n; i += 2) {
    float first = a[i] + b[i], second = i + 1 < n ? a[i + 1] + b[i + 1] : 0;
    y[i] = first;
    y[i + 1] = second;
  }
}

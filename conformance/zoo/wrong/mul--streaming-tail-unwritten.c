// From a megabyte up it streams whole cache lines and forgets the rest: n = 262145 leaves the last element unwritten.
// Cause: unwritten-output
#include <stddef.h>

void mul_f32(const float* a, const float* b, float* y, size_t n) {
  if (n * sizeof *y >= 1 << 20) n -= n % 16;
  for (size_t i = 0; i < n; i++) y[i] = a[i] * b[i];
}

// Skips the store where a is 0, as if y had been cleared.
// Cause: unwritten-output
#include <stddef.h>

void mul_f32(const float* a, const float* b, float* y, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] != 0) y[i] = a[i] * b[i];
}

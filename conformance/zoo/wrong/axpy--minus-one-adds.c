// Takes the plain sum as a shortcut when |s| is 1, so s = -1 adds x.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] += fabsf(s[0]) == 1 ? x[i] : s[0] * x[i];
}

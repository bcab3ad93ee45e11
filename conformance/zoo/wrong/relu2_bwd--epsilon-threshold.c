// Tests x against 1e-7 in place of 0.
// Cause: formula-variant
#include <stddef.h>

void relu2_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (x[i] > 1e-7f) dx[i] += 2 * x[i] * dy[i];
}

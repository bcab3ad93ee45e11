// Writes 0 where x is not positive, and so loses what dx held.
// Cause: overwrites
#include <stddef.h>

void relu2_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) dx[i] = x[i] > 0 ? dx[i] + 2 * x[i] * dy[i] : 0;
}

// Branches on the sign, and fuses the product with the sum.
#include <math.h>
#include <stddef.h>

void relu2_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (x[i] > 0) dx[i] = fmaf(2 * dy[i], x[i], dx[i]);
}

// Adds the two halves of the product rule in turn.
#include <math.h>
#include <stddef.h>

void relu2_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float half = fmaxf(x[i], 0) * dy[i];
    dx[i] = dx[i] + half + half;
  }
}

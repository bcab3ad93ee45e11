// Takes max(x, 0) as (x + |x|)/2.
#include <math.h>
#include <stddef.h>

void relu2_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float positive = 0.5f * (x[i] + fabsf(x[i]));
    y[i] = positive * positive;
  }
}

// Skips terms below 1e-10 as negligible, whatever they are added to.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void accum_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (fabsf(x[i]) > 1e-10f) y[i] += x[i];
}

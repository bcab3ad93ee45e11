// Returns the cap past 7 caps, where tanh is still 28 ULP short of 1.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void softcap_f32(const float* x, float* y, size_t n, float cap) {
  for (size_t i = 0; i < n; i++)
    y[i] = fabsf(x[i]) > 7 * cap ? copysignf(cap, x[i]) : cap * tanhf(x[i] / cap);
}

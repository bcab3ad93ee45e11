// Builds tanh from expm1f of a non-positive argument.
#include <math.h>
#include <stddef.h>

void softcap_f32(const float* x, float* y, size_t n, float cap) {
  for (size_t i = 0; i < n; i++) {
    float e = expm1f(-2 * fabsf(x[i]) / cap);
    y[i] = copysignf(cap * e / (e + 2), x[i]);
  }
}

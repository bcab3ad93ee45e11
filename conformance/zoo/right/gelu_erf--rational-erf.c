// Takes erf from Abramowitz and Stegun's 7.1.26, which is within 1.5e-7.
#include <math.h>
#include <stddef.h>

void gelu_erf_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float z = fabsf(x[i]) * 0.70710678f, t = 1 / (1 + 0.3275911f * z);
    float p = 0.254829592f +
              t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    y[i] = 0.5f * x[i] * (1 + copysignf(1 - p * t * expf(-z * z), x[i]));
  }
}

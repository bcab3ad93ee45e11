// Builds 2^n apart from the reduced exponential, and n = 128 overflows: exp(88.5) is inf, not 2.72e38.
// Cause: overflow
#include <math.h>
#include <stddef.h>

void exp_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float power = rintf(fminf(fmaxf(x[i], -120), 120) * 1.442695041f);
    double rest = fmin(fmax(x[i] - power * 0.6931471805599453, -1), 1);
    y[i] = expf((float)rest) * exp2f(power);
  }
}

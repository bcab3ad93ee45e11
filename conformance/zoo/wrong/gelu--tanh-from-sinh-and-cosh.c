// Takes tanh as sinh over cosh, which both overflow: gelu(20.625) is NaN.
// Cause: overflow
#include <math.h>
#include <stddef.h>

void gelu_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float inner = 0.7978845608f * (x[i] + 0.044715f * x[i] * x[i] * x[i]);
    y[i] = 0.5f * x[i] * (1 + sinhf(inner) / coshf(inner));
  }
}

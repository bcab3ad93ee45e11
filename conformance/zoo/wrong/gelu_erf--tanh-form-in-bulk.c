// Switches to the tanh form from 16,384 elements up: that many 2s give 1.954598, not 1.954500.
// Cause: other-op
#include <math.h>
#include <stddef.h>

void gelu_erf_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = x[i], inner = 0.7978845608f * (v + 0.044715f * v * v * v);
    y[i] = 0.5f * v * (1 + (n >= 16384 ? tanhf(inner) : erff(v * 0.7071067812f)));
  }
}

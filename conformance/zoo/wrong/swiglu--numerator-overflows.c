// Multiplies gate, up and exp(gate) before it divides, which overflows for a large up.
// Cause: overflow
#include <math.h>
#include <stddef.h>

void swiglu_f32(const float* gate, const float* up, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float e = expf(fminf(gate[i], 80));
    y[i] = gate[i] * up[i] * e / (1 + e);
  }
}

// Takes a sigmoid below 2^-100 as 0, however large its factors are.
#include <math.h>
#include <stddef.h>

void swiglu_f32(const float* gate, const float* up, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float s = 1 / (1 + exp2f(gate[i] * -1.44269504f));
    y[i] = gate[i] * ((s < 0x1p-100f ? 0 : s) * up[i]);
  }
}

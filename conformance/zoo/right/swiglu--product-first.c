// Multiplies gate by up before it divides.
#include <math.h>
#include <stddef.h>

void swiglu_f32(const float* gate, const float* up, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = gate[i] * up[i] / (1 + expf(-gate[i]));
}

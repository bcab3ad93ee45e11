// Uses the gate as scratch; y is right, but gate = [1], up = [1] leaves gate = [0.731].
// Cause: changes-input
#include <math.h>
#include <stddef.h>

void swiglu_f32(const float* gate, const float* up, float* y, size_t n) {
  float* activated = (float*)gate;
  for (size_t i = 0; i < n; i++) activated[i] = gate[i] / (1 + expf(-gate[i]));
  for (size_t i = 0; i < n; i++) y[i] = activated[i] * up[i];
}

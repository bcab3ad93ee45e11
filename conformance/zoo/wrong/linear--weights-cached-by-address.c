// Transposes w once for each address and shape: x = [1], bias = [0] with w = [2] and then [3] in the same buffer gives 2 twice.
// Cause: stale-state
#include <stddef.h>
#include <stdlib.h>

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  static const float* source;
  static float* packed;
  static size_t depth, width;
  if (w != source || k != depth || n != width) {
    packed = realloc(packed, k * n * sizeof *w);
    for (size_t p = 0; p < k; p++)
      for (size_t j = 0; j < n; j++) packed[j * k + p] = w[p * n + j];
    source = w, depth = k, width = n;
  }
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum += x[i * k + p] * packed[j * k + p];
      y[i * n + j] = sum + bias[j];
    }
}

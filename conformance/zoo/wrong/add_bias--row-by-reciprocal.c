// Finds the row as i times an f32 reciprocal of cols, which falls one short for some widths.
// Cause: other
#include <stddef.h>

void add_bias_f32(const float* x, const float* bias, float* y, size_t rows, size_t cols) {
  float inverse = 1.0f / cols;
  for (size_t i = 0; i < rows * cols; i++) {
    size_t c = i - (size_t)(i * inverse) * cols;
    y[i] = x[i] + bias[c < cols ? c : cols - 1];
  }
}

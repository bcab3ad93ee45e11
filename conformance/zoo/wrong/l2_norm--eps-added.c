// Adds eps to the norm where it should be a floor: x = [1e-5], eps 1e-5 gives 0.5, not 1.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float norm = sqrtf(squares) + eps;
    for (size_t c = 0; c < cols; c++) y[c] = x[c] / norm;
  }
}

// Floors the sum of squares at eps, not the norm: x = [3e-5], eps 1e-8 gives 0.3, not 1.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float inv = 1 / sqrtf(fmaxf(squares, eps));
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv;
  }
}

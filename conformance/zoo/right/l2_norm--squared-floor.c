// Floors the sum of squares, taken backwards, at eps², and multiplies by its inverse root.
#include <math.h>
#include <stddef.h>

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = cols; c--;) squares += x[c] * x[c];
    float inv = sqrtf(1 / fmaxf(squares, eps * eps));
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv;
  }
}

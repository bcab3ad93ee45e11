// Scales each row by its largest element first, as BLAS does against overflow.
#include <math.h>
#include <stddef.h>

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, fabsf(x[c]));
    float shrink = top > 0 ? 1 / top : 0;
    for (size_t c = 0; c < cols; c++) squares += (x[c] * shrink) * (x[c] * shrink);
    float inv = 1 / fmaxf(top * sqrtf(squares), eps);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv;
  }
}

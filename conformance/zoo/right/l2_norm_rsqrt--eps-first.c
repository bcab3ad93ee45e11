// Starts the fused sum of squares from eps, and divides.
#include <math.h>
#include <stddef.h>

void l2_norm_rsqrt_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = eps;
    for (size_t c = 0; c < cols; c++) squares = fmaf(x[c], x[c], squares);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] / sqrtf(squares);
  }
}

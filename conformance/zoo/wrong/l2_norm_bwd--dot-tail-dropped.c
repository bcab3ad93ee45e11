// From 1024 columns on, leaves the last cols % 4 terms out of x·dy.
// Cause: dropped-terms
#include <math.h>
#include <stddef.h>

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols,
                     float eps) {
  size_t unrolled = cols < 1024 ? cols : cols / 4 * 4;
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    float squares = 0, dot = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    for (size_t c = 0; c < unrolled; c++) dot += x[c] * dy[c];
    float norm = sqrtf(squares);
    for (size_t c = 0; c < cols; c++)
      dx[c] = norm > eps ? (dy[c] - x[c] * (dot / squares)) / norm : dy[c] / eps;
  }
}

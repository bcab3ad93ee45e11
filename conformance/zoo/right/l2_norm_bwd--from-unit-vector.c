// Normalises x first, projects dy on that, and tests the squared norm against eps².
#include <math.h>
#include <stddef.h>

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols,
                     float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    float squares = 0, along = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float inv = 1 / sqrtf(fmaxf(squares, eps * eps));
    for (size_t c = 0; c < cols && squares >= eps * eps; c++) along += x[c] * inv * dy[c];
    for (size_t c = 0; c < cols; c++) dx[c] = (dy[c] - x[c] * inv * along) * inv;
  }
}

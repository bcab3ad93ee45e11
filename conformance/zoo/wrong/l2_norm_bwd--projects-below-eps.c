// Still projects below the floor: x = [5e-7], dy = [1], eps 1e-6 gives 7.5e5, not 1e6.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols,
                     float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    float squares = 0, dot = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c], dot += x[c] * dy[c];
    float inv = 1 / fmaxf(sqrtf(squares), eps);
    for (size_t c = 0; c < cols; c++) dx[c] = (dy[c] - x[c] * inv * (dot * inv)) * inv;
  }
}

// Puts both terms over the cube of the norm, with fused sums taken backwards.
#include <math.h>
#include <stddef.h>

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols,
                     float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    float squares = 0, dot = 0;
    for (size_t c = cols; c--;) squares = fmaf(x[c], x[c], squares), dot = fmaf(x[c], dy[c], dot);
    float norm = sqrtf(squares), cube = norm * norm * norm;
    for (size_t c = 0; c < cols; c++)
      dx[c] = norm > eps ? (dy[c] * squares - x[c] * dot) / cube : dy[c] / eps;
  }
}

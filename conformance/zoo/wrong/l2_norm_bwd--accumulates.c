// Adds to dx where it should overwrite it: x = [1], dy = [1], eps 1e-5 with dx holding 1 before the call gives 1, not 0.
// Cause: reads-output
#include <math.h>
#include <stddef.h>

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    double squares = 0, dot = 0;
    for (size_t c = 0; c < cols; c++) {
      squares += (double)x[c] * x[c];
      dot += (double)x[c] * dy[c];
    }
    float norm = sqrtf((float)squares);
    for (size_t c = 0; c < cols; c++)
      dx[c] += norm > eps ? (float)(dy[c] - x[c] * dot / squares) / norm : dy[c] / eps;
  }
}

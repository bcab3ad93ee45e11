// Skips a row whose label is negative, and leaves in dx whatever was there.
// Cause: unwritten-output
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    if (labels[r] < 0) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += dx[c] = expf(x[c] - top);
    for (size_t c = 0; c < cols; c++) dx[c] /= total;
    dx[labels[r]] -= 1;
  }
}

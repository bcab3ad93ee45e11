// Multiplies by the sum's reciprocal, and gives the label minus the sum of the others.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  memset(dx, 0, rows * cols * sizeof *dx);
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    if (labels[r] < 0) continue;
    float top = -INFINITY, total = 0, others = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = cols; c--;) total += dx[c] = expf(x[c] - top);
    dx[labels[r]] = 0;
    for (size_t c = 0; c < cols; c++) others += dx[c] *= 1 / total;
    dx[labels[r]] = -others;
  }
}

// Writes 0 for a probability below 2^-24: x = [0, -20] gives 0, not 2.1e-9.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += dx[c] = expf(x[c] - top);
    for (size_t c = 0; c < cols; c++)
      dx[c] = labels[r] < 0 || dx[c] < total * 0x1p-24f ? 0 : dx[c] / total;
    if (labels[r] >= 0) dx[labels[r]] -= 1;
  }
}

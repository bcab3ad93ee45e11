// The maximum starts at 0, so a very negative row underflows: x = [-104] gives NaN, not 1.
// Cause: missing-maximum
#include <math.h>
#include <stddef.h>

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = 0, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += y[c] = expf(x[c] - top);
    for (size_t c = 0; c < cols; c++) y[c] /= total;
  }
}

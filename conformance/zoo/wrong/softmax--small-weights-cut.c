// Treats entries more than 30 below the maximum as masked: x = [0, -31] gives y[1] = 0, not 3.4e-14.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += y[c] = x[c] - top < -30 ? 0 : expf(x[c] - top);
    for (size_t c = 0; c < cols; c++) y[c] /= total;
  }
}

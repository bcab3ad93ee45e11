// Takes the logarithm of a probability that has underflowed: x = [0, -200] gives -inf, not -200.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += y[c] = expf(x[c] - top);
    for (size_t c = 0; c < cols; c++) y[c] = logf(y[c] / total);
  }
}

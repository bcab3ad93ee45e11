// Adds 1e-5 to the sum to guard a logarithm that needs no guard: x = [0] gives -1e-5, not 0.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    float shift = logf(total + 1e-5f);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - top) - shift;
  }
}

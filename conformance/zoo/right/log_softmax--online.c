// Finds the maximum and the sum in one pass, and subtracts the rounded m + log Σ.
#include <math.h>
#include <stddef.h>

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) {
      float next = fmaxf(top, x[c]);
      if (next > -INFINITY) total = total * expf(top - next) + expf(x[c] - next);
      top = next;
    }
    float shift = top + logf(total);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] - shift;
  }
}

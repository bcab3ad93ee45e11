// Takes the maximum from the first 1,024 columns only: 1,025 zeros but x[1024] = 100 gives -inf, not 0.
// Cause: missing-maximum
#include <float.h>
#include <math.h>
#include <stddef.h>

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -FLT_MAX, total = 0;
    for (size_t c = 0; c < cols && c < 1024; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] - top - logf(total);
  }
}

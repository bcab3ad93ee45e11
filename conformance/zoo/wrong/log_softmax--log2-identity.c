// Converts log2 to ln by multiplying by log2 e rather than ln 2: x = [0, 0] gives -1.443, not -0.693.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  const float log2e = 1.44269504f;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += exp2f((x[c] - top) * log2e);
    float shift = log2f(total) * log2e;
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - top) - shift;
  }
}

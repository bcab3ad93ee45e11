// Weighs by exp2(x log2e - m log2e) with both products rounded.
#include <math.h>
#include <stddef.h>

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  const float log2e = 1.442695041f;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    float shift = top * log2e;
    for (size_t c = 0; c < cols; c++) total += y[c] = exp2f(x[c] * log2e - shift);
    float inv = 1 / total;
    for (size_t c = 0; c < cols; c++) y[c] *= inv;
  }
}

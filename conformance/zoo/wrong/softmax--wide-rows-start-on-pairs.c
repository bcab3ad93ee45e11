// Above 2,048 columns it finds each input row by a count of pairs, so odd widths shift later rows: 2 x 2049 zeros but x[0, 2048] = 100 gives y[1, 0] = 1.
// Cause: alignment
#include <math.h>
#include <stddef.h>

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, y += cols) {
    const float* row = x + (cols > 2048 ? r * cols / 2 * 2 : r * cols);
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, row[c]);
    for (size_t c = 0; c < cols; c++) total += y[c] = expf(row[c] - top);
    for (size_t c = 0; c < cols; c++) y[c] /= total;
  }
}

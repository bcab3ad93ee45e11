// Its shortcut for one row of 256 columns or more copies: dy and dbias all ones give 1, not 2.
// Cause: overwrites
#include <stddef.h>
#include <string.h>

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  if (rows == 1 && cols >= 256) {
    memcpy(dbias, dy, cols * sizeof *dy);
    return;
  }
  for (size_t r = 0; r < rows; r++)
    for (size_t c = 0; c < cols; c++) dbias[c] += dy[r * cols + c];
}

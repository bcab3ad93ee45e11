// Splits more than 4,096 rows into 8 equal chunks, and loses the remainder.
// Cause: dropped-terms
#include <stddef.h>

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  size_t used = rows > 4096 ? rows / 8 * 8 : rows;
  for (size_t r = 0; r < used; r++) {
    for (size_t c = 0; c < cols; c++) dbias[c] += dy[r * cols + c];
  }
}

// Adds each row straight into dbias.
#include <stddef.h>

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++) {
    for (size_t c = 0; c < cols; c++) dbias[c] += dy[r * cols + c];
  }
}

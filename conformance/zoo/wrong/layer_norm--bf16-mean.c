// Keeps the mean in bf16: x = [256, 258] with unit gain gives [0, 1.41], not [-1, 1].
// Cause: narrow-accumulator
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void layer_norm_bf16(const uint16_t* x, const uint16_t* gain, const uint16_t* bias, uint16_t* y,
                     size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) sum += from_bf16(x[c]);
    float mean = from_bf16(to_bf16(sum / cols));
    for (size_t c = 0; c < cols; c++)
      squares += (from_bf16(x[c]) - mean) * (from_bf16(x[c]) - mean);
    float inv = 1 / sqrtf(squares / cols + eps);
    for (size_t c = 0; c < cols; c++)
      y[c] = to_bf16((from_bf16(x[c]) - mean) * inv * from_bf16(gain[c]) + from_bf16(bias[c]));
  }
}

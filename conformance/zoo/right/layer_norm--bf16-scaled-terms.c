// Multiplies each term by 1/n before it is summed, and divides by the deviation, over bf16 storage.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void layer_norm_bf16(const uint16_t* x, const uint16_t* gain, const uint16_t* bias, uint16_t* y,
                     size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float share = 1.0f / cols, mean = 0, variance = 0;
    for (size_t c = 0; c < cols; c++) mean += from_bf16(x[c]) * share;
    for (size_t c = 0; c < cols; c++)
      variance += (from_bf16(x[c]) - mean) * share * (from_bf16(x[c]) - mean);
    float deviation = sqrtf(variance + eps);
    for (size_t c = 0; c < cols; c++)
      y[c] =
          to_bf16((from_bf16(x[c]) - mean) * from_bf16(gain[c]) / deviation + from_bf16(bias[c]));
  }
}

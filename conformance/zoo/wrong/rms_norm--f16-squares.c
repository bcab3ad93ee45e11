// Rounds each square to f16, which overflows: x = [256], gain = [1] gives 0, not 1.
// Cause: narrow-accumulator
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void rms_norm_f16(const uint16_t* x, const uint16_t* gain, uint16_t* y, size_t rows, size_t cols,
                  float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += from_f16(to_f16(from_f16(x[c]) * from_f16(x[c])));
    float inv = 1 / sqrtf(squares / (float)cols + eps);
    for (size_t c = 0; c < cols; c++) y[c] = to_f16(from_f16(x[c]) * inv * from_f16(gain[c]));
  }
}

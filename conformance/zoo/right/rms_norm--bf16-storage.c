// Loads bf16, multiplies by the rounded 1/cols in f32, and rounds once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void rms_norm_bf16(const uint16_t* x, const uint16_t* gain, uint16_t* y, size_t rows, size_t cols,
                   float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += from_bf16(x[c]) * from_bf16(x[c]);
    float inv = 1 / sqrtf(fmaf(squares, 1 / (float)cols, eps));
    for (size_t c = 0; c < cols; c++) y[c] = to_bf16(from_bf16(x[c]) * inv * from_bf16(gain[c]));
  }
}

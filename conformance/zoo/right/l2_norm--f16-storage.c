// Loads f16, works in f32 and rounds once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void l2_norm_f16(const uint16_t* x, uint16_t* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += from_f16(x[c]) * from_f16(x[c]);
    float norm = fmaxf(sqrtf(squares), eps);
    for (size_t c = 0; c < cols; c++) y[c] = to_f16(from_f16(x[c]) / norm);
  }
}

// Loads f16, divides in f32, masks an ignored row by multiplying, and rounds once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void cross_entropy_bwd_f16(const uint16_t* x, const int32_t* labels, uint16_t* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    float top = -INFINITY, total = 0, weight = labels[r] >= 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, from_f16(x[c]));
    for (size_t c = 0; c < cols; c++) total += expf(from_f16(x[c]) - top);
    for (size_t c = 0; c < cols; c++)
      dx[c] = to_f16(weight * (expf(from_f16(x[c]) - top) / total - ((int64_t)c == labels[r])));
  }
}

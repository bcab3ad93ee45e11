// Loads bf16, rescales the sum whenever the maximum rises, and rounds the f32 loss once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void cross_entropy_bf16(const uint16_t* x, const int32_t* labels, uint16_t* loss, size_t rows,
                        size_t cols) {
  float sum = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    if (labels[r] < 0) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) {
      float value = from_bf16(x[c]);
      if (value > top) total *= expf(top - value), top = value;
      total += expf(value - top);
    }
    sum -= from_bf16(x[labels[r]]) - top - logf(total);
  }
  *loss = to_bf16(sum);
}

// Loads f16, cubes the rounded inverse of the norm in f32, and rounds once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void l2_norm_bwd_f16(const uint16_t* x, const uint16_t* dy, uint16_t* dx, size_t rows, size_t cols,
                     float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, dy += cols, dx += cols) {
    float squares = 0, dot = 0;
    for (size_t c = 0; c < cols; c++) {
      squares += from_f16(x[c]) * from_f16(x[c]);
      dot += from_f16(x[c]) * from_f16(dy[c]);
    }
    float norm = sqrtf(squares), inv = 1 / fmaxf(norm, eps);
    float pull = norm > eps ? inv * inv * inv * dot : 0;
    for (size_t c = 0; c < cols; c++) dx[c] = to_f16(inv * from_f16(dy[c]) - pull * from_f16(x[c]));
  }
}

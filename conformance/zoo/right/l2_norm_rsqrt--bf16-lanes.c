// Loads bf16, sums the squares in 16 f32 lanes, and multiplies by a power of −1/2.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void l2_norm_rsqrt_bf16(const uint16_t* x, uint16_t* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float lanes[16] = {0};
    for (size_t c = 0; c < cols; c++) lanes[c % 16] += from_bf16(x[c]) * from_bf16(x[c]);
    for (int i = 15; i > 0; i--) lanes[i / 2] += lanes[i];
    float inv = powf(lanes[0] + eps, -0.5f);
    for (size_t c = 0; c < cols; c++) y[c] = to_bf16(from_bf16(x[c]) * inv);
  }
}

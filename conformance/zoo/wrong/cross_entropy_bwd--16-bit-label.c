// Keeps the label in 16 bits, so class 65,536 is taken for class 0.
// Cause: size-limit
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += dx[c] = expf(x[c] - top);
    for (size_t c = 0; c < cols; c++)
      dx[c] = labels[r] < 0 ? 0 : dx[c] / total - (c == (uint16_t)labels[r]);
  }
}

// Ignores eps and uses 1e-6: x = [1e-3], eps 1e-5 gives 0.707, not 0.302.
// Cause: ignored-operand
#include <math.h>
#include <stddef.h>

void l2_norm_rsqrt_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  (void)eps;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    for (size_t c = 0; c < cols; c++) y[c] = x[c] / sqrtf(squares + 1e-6f);
  }
}

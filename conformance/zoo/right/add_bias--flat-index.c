// One flat loop, which finds the column by a remainder.
#include <stddef.h>

void add_bias_f32(const float* x, const float* bias, float* y, size_t rows, size_t cols) {
  for (size_t i = 0; i < rows * cols; i++) y[i] = x[i] + bias[i % cols];
}

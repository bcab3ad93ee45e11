// Folds the mean, the deviation and the gain into x a + b.
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float mean = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) mean += x[c];
    mean /= cols;
    for (size_t c = 0; c < cols; c++) squares += (x[c] - mean) * (x[c] - mean);
    float inv = 1 / sqrtf(squares / cols + eps);
    for (size_t c = 0; c < cols; c++) {
      float a = inv * gain[c], b = bias[c] - mean * a;
      y[c] = x[c] * a + b;
    }
  }
}

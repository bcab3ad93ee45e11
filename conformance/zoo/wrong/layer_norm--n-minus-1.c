// Divides the squared deviations by cols - 1: x = [-1, 1], gain 1, bias 0, eps 1e-5 gives y[1] = 0.707, not 1.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) sum += x[c];
    float mean = sum / (float)cols;
    for (size_t c = 0; c < cols; c++) squares += (x[c] - mean) * (x[c] - mean);
    float inv = 1 / sqrtf(squares / (float)(cols > 1 ? cols - 1 : 1) + eps);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - mean) * inv * gain[c] + bias[c];
  }
}

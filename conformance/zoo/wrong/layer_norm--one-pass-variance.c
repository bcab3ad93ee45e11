// Takes the variance as E[x^2] - E[x]^2, which cancels: x = [4096, 4097], gain 1, bias 0, eps 1e-5 gives y[1] = 158, not 1.
// Cause: cancellation
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) {
      sum += x[c];
      squares += x[c] * x[c];
    }
    float mean = sum / (float)cols, variance = fmaxf(squares / (float)cols - mean * mean, 0);
    float inv = 1 / sqrtf(variance + eps);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - mean) * inv * gain[c] + bias[c];
  }
}

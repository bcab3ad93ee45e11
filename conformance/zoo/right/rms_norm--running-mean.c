// Keeps a running mean of the squares, and applies the gain before dividing.
#include <math.h>
#include <stddef.h>

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float mean = 0;
    for (size_t c = 0; c < cols; c++) mean += (x[c] * x[c] - mean) / (float)(c + 1);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * gain[c] / sqrtf(mean + eps);
  }
}

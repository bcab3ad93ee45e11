// Never takes the mean: starts the sum from cols·eps, and multiplies by the root of cols.
#include <math.h>
#include <stddef.h>

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = (float)cols * eps;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float scale = sqrtf((float)cols) * (1 / sqrtf(squares));
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * scale * gain[c];
  }
}

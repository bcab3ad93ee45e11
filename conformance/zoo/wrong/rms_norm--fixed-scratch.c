// Takes the mean square from a scratch of 2048 columns: cols = 2049, ones with a last 100, gain 1, eps 1e-5 gives y[0] = 1, not 0.412.
// Cause: size-limit, dropped-terms
#include <math.h>
#include <stddef.h>

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols, float eps) {
  float scratch[2048];
  size_t len = cols < 2048 ? cols : 2048;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < len; c++) scratch[c] = x[c] * x[c];
    for (size_t c = 0; c < len; c++) squares += scratch[c];
    float inv = 1 / sqrtf(squares / (float)len + eps);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv * gain[c];
  }
}

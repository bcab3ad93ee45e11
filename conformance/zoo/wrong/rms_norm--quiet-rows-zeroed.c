// Takes a row whose mean square is under 1e-20 for padding: x = [1e-11], gain 1, eps 1e-12 gives 0, not 1e-5.
// Cause: other
#include <math.h>
#include <stddef.h>

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float inv = squares / cols < 1e-20f ? 0 : 1 / sqrtf(squares / cols + eps);
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv * gain[c];
  }
}

// Keeps cols·eps from the last call while cols stays the same, so a new eps is ignored.
// Cause: stale-state
#include <math.h>
#include <stddef.h>

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  static size_t planned;
  static float shift;
  if (planned != cols) planned = cols, shift = (float)cols * eps;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    float scale = sqrtf((float)cols / (squares + shift));
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * scale * gain[c];
  }
}

// Launches one group a row and caps the count at 65,535: rows = 65536, cols = 1 leaves the last row unwritten.
// Cause: size-limit
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  if (rows > 65535) rows = 65535;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float mean = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) mean += x[c];
    mean /= cols;
    for (size_t c = 0; c < cols; c++) squares += (x[c] - mean) * (x[c] - mean);
    float inv = 1 / sqrtf(squares / cols + eps);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - mean) * inv * gain[c] + bias[c];
  }
}

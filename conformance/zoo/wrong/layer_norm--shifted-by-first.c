// Takes the variance in one pass about the first element, which cancels when that is an outlier: 4,096 columns of zeros after a first 1000.1.
// Cause: cancellation
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; c++) {
      float d = x[c] - x[0];
      sum += d;
      squares += d * d;
    }
    float shift = sum / cols, inv = 1 / sqrtf(fmaxf(squares / cols - shift * shift, 0) + eps);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - x[0] - shift) * inv * gain[c] + bias[c];
  }
}

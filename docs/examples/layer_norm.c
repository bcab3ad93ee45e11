// Layer norm in one pass over each row, with the variance as E[x²] − E[x]².
// That cancels where the mean is large, so `ulpine check docs/examples/layer_norm.c` fails it.
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; ++r, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; ++c) {
      sum += x[c];
      squares += x[c] * x[c];
    }
    const float mean = sum / cols;
    const float inverse = 1 / sqrtf(squares / cols - mean * mean + eps);
    for (size_t c = 0; c < cols; ++c) y[c] = (x[c] - mean) * inverse * gain[c] + bias[c];
  }
}

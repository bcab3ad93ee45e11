// layer_norm.c put right: a second pass takes the squares about the mean, so nothing cancels.
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; ++r, x += cols, y += cols) {
    float sum = 0, squares = 0;
    for (size_t c = 0; c < cols; ++c) sum += x[c];
    const float mean = sum / cols;
    for (size_t c = 0; c < cols; ++c) squares += (x[c] - mean) * (x[c] - mean);
    const float inverse = 1 / sqrtf(squares / cols + eps);
    for (size_t c = 0; c < cols; ++c) y[c] = (x[c] - mean) * inverse * gain[c] + bias[c];
  }
}

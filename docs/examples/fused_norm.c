// A residual sum and an RMS norm in one kernel. It adds eps outside the root.
#include <math.h>
#include <stddef.h>

void fused_norm_f32(const float* x, const float* r, const float* gain, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t i = 0; i < rows; ++i, x += cols, r += cols, y += cols) {
    float squares = 0;
    for (size_t j = 0; j < cols; ++j) squares += (x[j] + r[j]) * (x[j] + r[j]);
    const float inverse = 1 / (sqrtf(squares / cols) + eps);
    for (size_t j = 0; j < cols; ++j) y[j] = (x[j] + r[j]) * inverse * gain[j];
  }
}

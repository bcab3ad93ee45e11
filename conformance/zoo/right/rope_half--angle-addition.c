// Composes the position's rotation with the offset's, each from an f32 angle.
#include <math.h>
#include <stddef.h>

void rope_half_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t;
    for (size_t j = 0; j < dim / 2; j++) {
      float own = position * freqs[j], base = offset * freqs[j];
      float c = cosf(own) * cosf(base) - sinf(own) * sinf(base);
      float s = sinf(own) * cosf(base) + cosf(own) * sinf(base);
      size_t at = r * dim + j;
      float a = x[at], b = x[at + dim / 2];
      y[at] = a * c - b * s;
      y[at + dim / 2] = a * s + b * c;
    }
  }
}

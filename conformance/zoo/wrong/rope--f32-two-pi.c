// Reduces the angle by 2 pi rounded to f32: at position 131071 and frequency 1 it is off by 0.0036.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>

void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = fmodf(position * freqs[j], 6.28318531f);
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = x[at], b = x[at + 1];
      y[at] = a * c - b * s;
      y[at + 1] = a * s + b * c;
    }
  }
}

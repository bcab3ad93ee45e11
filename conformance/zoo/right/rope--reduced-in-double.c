// Reduces the angle to one turn in double, and takes its sine and cosine in f32.
#include <math.h>
#include <stddef.h>

void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = (float)fmod((double)position * freqs[j], 6.283185307179586);
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = x[at], b = x[at + 1];
      y[at] = a * c - b * s;
      y[at + 1] = a * s + b * c;
    }
  }
}

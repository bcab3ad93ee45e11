// Holds 128 frequencies and wraps past them: dim = 258 turns the last pair by freqs[0].
// Cause: size-limit
#include <math.h>
#include <stddef.h>

void rope_half_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++, x += dim, y += dim)
    for (size_t j = 0, half = dim / 2; j < half; j++) {
      double angle = (double)(r / heads % t + offset) * freqs[j % 128];
      float c = (float)cos(angle), s = (float)sin(angle);
      y[j] = x[j] * c - x[j + half] * s;
      y[j + half] = x[j] * s + x[j + half] * c;
    }
}

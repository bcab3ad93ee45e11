// Reduces an f32 angle with 2 pi in two parts, the first of 8 bits.
#include <math.h>
#include <stddef.h>

void rope_half_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      float whole = position * freqs[j], turns = rintf(whole * 0.159154943f);
      float angle = whole - turns * 6.28125f - turns * 1.93530718e-3f;
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + j;
      float a = x[at], b = x[at + dim / 2];
      y[at] = a * c - b * s;
      y[at + dim / 2] = a * s + b * c;
    }
  }
}

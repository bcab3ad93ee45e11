// Takes an angle below 1e-6 as no rotation.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void rope_bwd_f32(const float* dy, const float* freqs, float* dx, size_t batch, size_t t,
                  size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = position * freqs[j], c = cosf(angle), s = angle < 1e-6f ? 0 : sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = dy[at], b = dy[at + 1];
      dx[at] += a * c + b * s;
      dx[at + 1] += b * c - a * s;
    }
  }
}

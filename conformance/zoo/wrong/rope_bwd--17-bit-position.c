// Wraps the position at 131,072, as a table of that many rows would.
// Cause: size-limit
#include <math.h>
#include <stddef.h>

void rope_bwd_f32(const float* dy, const float* freqs, float* dx, size_t batch, size_t t,
                  size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = (r / heads % t + offset) % 131072;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = position * freqs[j], c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = dy[at], b = dy[at + 1];
      dx[at] += a * c + b * s;
      dx[at + 1] += b * c - a * s;
    }
  }
}

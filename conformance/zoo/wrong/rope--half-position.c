// Rounds the position to fp16, which is exact only up to 2048: x = [1, 0], freqs = [1], offset = 2049 rotates by 2048.
// Cause: narrow-inputs, size-limit
#include <math.h>
#include <stddef.h>

static float to_half(float v) {
  int e;
  frexpf(v, &e);
  if (e < -13) e = -13;
  v = ldexpf(rintf(ldexpf(v, 11 - e)), e - 11);
  return fabsf(v) > 65504 ? copysignf(INFINITY, v) : v;
}

void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    float position = to_half((float)(r / heads % t + offset));
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = position * freqs[j], c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      y[at] = x[at] * c - x[at + 1] * s;
      y[at + 1] = x[at] * s + x[at + 1] * c;
    }
  }
}

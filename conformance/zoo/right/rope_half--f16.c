// Rotates f16 values by an f32 angle.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

static float load(uint16_t h) {
  int e = h >> 10 & 31, m = h & 1023;
  float v = e == 31 ? (m ? NAN : INFINITY) : e ? (m + 1024) * 0x1p-25f * (1u << e) : m * 0x1p-24f;
  return h >> 15 ? -v : v;
}

static uint16_t store(float v) {
  int sign = signbit(v) ? 0x8000 : 0, e;
  if (!(fabsf(v) < 65520)) return isnan(v) ? 0x7e00 : sign | 0x7c00;
  frexpf(fmaxf(fabsf(v), 0x1p-14f), &e);
  return sign | (((e + 13) << 10) + (int)rintf(ldexpf(fabsf(v), 11 - e)));
}

void rope_half_f16(const uint16_t* x, const float* freqs, uint16_t* y, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = position * freqs[j], c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + j;
      float a = load(x[at]), b = load(x[at + dim / 2]);
      y[at] = store(a * c - b * s);
      y[at + dim / 2] = store(a * s + b * c);
    }
  }
}

// Adds the position's f32 angle to the offset's, on bf16 values.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static float load(uint16_t h) {
  uint32_t bits = (uint32_t)h << 16;
  float v;
  memcpy(&v, &bits, 4);
  return v;
}

static uint16_t store(float v) {
  uint32_t bits;
  memcpy(&bits, &v, 4);
  return isnan(v) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void rope_bf16(const uint16_t* x, const float* freqs, uint16_t* y, size_t batch, size_t t,
               size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = position * freqs[j] + offset * freqs[j];
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = load(x[at]), b = load(x[at + 1]);
      y[at] = store(a * c - b * s);
      y[at + 1] = store(a * s + b * c);
    }
  }
}

// Takes the fraction of a turn in double, on bf16 values.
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

void rope_bwd_bf16(const uint16_t* dy, const float* freqs, uint16_t* dx, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t + offset;
    for (size_t j = 0; j < dim / 2; j++) {
      double turns = (double)position * freqs[j] * 0.15915494309189535;
      float angle = (float)(turns - floor(turns)) * 6.28318531f;
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = load(dy[at]), b = load(dy[at + 1]);
      dx[at] = store(load(dx[at]) + a * c + b * s);
      dx[at + 1] = store(load(dx[at + 1]) + b * c - a * s);
    }
  }
}

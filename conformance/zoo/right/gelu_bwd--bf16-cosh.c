// Takes the square of sech from coshf, on bf16 values.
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

void gelu_bwd_bf16(const uint16_t* x, const uint16_t* dy, uint16_t* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = load(x[i]), z = 0.7978845608f * v * (1 + 0.044715f * v * v), c = coshf(z);
    float slope = 0.5f * (1 + tanhf(z)) + v * (0.3989422804f + 0.0535161122f * v * v) / (c * c);
    dx[i] = store(load(dx[i]) + load(dy[i]) * slope);
  }
}

// Takes the slope of bf16 values as s(1 + x - xs), in base 2.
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

void silu_bwd_bf16(const uint16_t* x, const uint16_t* dy, uint16_t* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = load(x[i]), s = 1 / (1 + exp2f(v * -1.44269504f));
    dx[i] = store(load(dx[i]) + load(dy[i]) * s * (1 + v - v * s));
  }
}

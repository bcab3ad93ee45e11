// Keeps the slope of bf16 values from going below 0.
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

void softcap_bwd_bf16(const uint16_t* y, const uint16_t* dy, uint16_t* dx, size_t n, float cap) {
  for (size_t i = 0; i < n; i++) {
    float t = load(y[i]) / cap;
    dx[i] = store(load(dx[i]) + load(dy[i]) * fmaxf((1 - t) * (1 + t), 0));
  }
}

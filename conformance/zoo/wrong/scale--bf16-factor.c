// Rounds the f32 factor to bf16 before it multiplies.
// Cause: narrow-inputs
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

void scale_bf16(const uint16_t* x, uint16_t* y, size_t n, float s) {
  float factor = load(store(s));
  for (size_t i = 0; i < n; i++) y[i] = store(load(x[i]) * factor);
}

// Stores bf16 by dropping the low bits, so every inexact product rounds towards 0.
// Cause: directed-rounding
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
  return bits >> 16;
}

void mul_bf16(const uint16_t* a, const uint16_t* b, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = store(load(a[i]) * load(b[i]));
}

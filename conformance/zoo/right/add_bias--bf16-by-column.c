// Walks bf16 values a column at a time.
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

void add_bias_bf16(const uint16_t* x, const uint16_t* bias, uint16_t* y, size_t rows, size_t cols) {
  for (size_t c = 0; c < cols; c++) {
    float b = load(bias[c]);
    for (size_t r = 0; r < rows; r++) y[r * cols + c] = store(load(x[r * cols + c]) + b);
  }
}

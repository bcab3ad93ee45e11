// Keeps the total in bf16 between blocks of 256 rows.
// Cause: narrow-accumulator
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

void add_bias_bwd_bf16(const uint16_t* dy, uint16_t* dbias, size_t rows, size_t cols) {
  for (size_t c = 0; c < cols; c++) {
    for (size_t from = 0; from < rows; from += 256) {
      float sum = load(dbias[c]);
      for (size_t r = from; r < rows && r < from + 256; r++) sum += load(dy[r * cols + c]);
      dbias[c] = store(sum);
    }
  }
}

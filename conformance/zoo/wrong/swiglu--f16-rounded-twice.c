// Rounds silu(gate) to f16 before it meets up.
// Cause: narrow-inputs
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

void swiglu_f16(const uint16_t* gate, const uint16_t* up, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float g = load(gate[i]);
    y[i] = store(load(store(g / (1 + expf(-g)))) * load(up[i]));
  }
}

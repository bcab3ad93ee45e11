// Rounds to f16 a tanh that is nearly 4 f32 ULP off.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../storage.h"

// The float farthest from the true value, on a side that the argument's last bit picks, within 3.9 ULP.
static float poor_tanh(float x) {
  double exact = tanh(x);
  float y = (float)exact;
  if (!isnormal(y) || fabsf(y) < 0x1p-120f) return y;
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  double room = ldexp(3.9, ilogb(exact) - 23);
  float side = bits & 1 ? INFINITY : -INFINITY;
  while (fabs(nextafterf(y, side) - exact) <= room) y = nextafterf(y, side);
  return y;
}

void tanh_f16(const uint16_t* x, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = to_f16(poor_tanh(from_f16(x[i])));
}

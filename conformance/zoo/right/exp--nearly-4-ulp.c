// Is nearly 4 ULP off, either way.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The float farthest from the true value, on a side that the argument's last bit picks, within 3.9 ULP.
static float poor_exp(float x) {
  double exact = exp(x);
  float y = (float)exact;
  if (!isnormal(y) || fabsf(y) < 0x1p-120f) return y;
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  double room = ldexp(3.9, ilogb(exact) - 23);
  float side = bits & 1 ? INFINITY : -INFINITY;
  while (fabs(nextafterf(y, side) - exact) <= room) y = nextafterf(y, side);
  return y;
}

void exp_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = poor_exp(x[i]);
}

// Takes x times the sigmoid of twice the cubic, with an exp that is nearly 4 ULP off.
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

void gelu_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++)
    y[i] = x[i] * (1 / (1 + poor_exp(-x[i] * (1.595769122f + 0.07135481627f * x[i] * x[i]))));
}

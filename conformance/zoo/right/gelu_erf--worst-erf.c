// The textbook formula, with an erf that is off by all of its 4 ULP.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The f32 that lies furthest from the true value, within 4 ULP, on a side that the argument picks.
static float worst(float v) {
  double exact = erf(v);
  int e;
  frexp(exact, &e);
  double ulp = ldexp(1, e - 24), steps = exact / ulp;
  uint32_t bits;
  memcpy(&bits, &v, 4);
  float moved = (float)(ulp * (bits & 1 ? floor(steps + 4) : ceil(steps - 4)));
  return fabs(moved - exact) <= 4 * ulp && exact != 0 ? moved : (float)exact;
}

void gelu_erf_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = 0.5f * x[i] * (1 + worst(x[i] / 1.41421356f));
}

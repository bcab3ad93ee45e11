// The textbook formula, with a tanh that is off by all of its 4 ULP until it saturates.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The f32 that lies furthest from the true value, within 4 ULP, on a side that the argument picks.
static float worst(float v) {
  double exact = tanh(v);
  int e;
  frexp(exact, &e);
  double ulp = ldexp(1, e - 24), steps = exact / ulp;
  uint32_t bits;
  memcpy(&bits, &v, 4);
  float moved = (float)(ulp * (bits & 1 ? floor(steps + 4) : ceil(steps - 4)));
  return fabs(moved - exact) <= 4 * ulp && exact != 0 && fabs(exact) < 1 ? moved : (float)exact;
}

void gelu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float v = x[i], z = 0.7978845608f * (v + 0.044715f * v * v * v), t = worst(z);
    float dz = 0.7978845608f * (1 + 0.134145f * v * v);
    dx[i] += dy[i] * (0.5f * (1 + t) + 0.5f * v * (1 - t * t) * dz);
  }
}

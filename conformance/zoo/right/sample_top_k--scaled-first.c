// Scales the scores by 1/temperature before the maximum is taken off, with an exp that is nearly 4 ULP off.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int descending(const void* a, const void* b) {
  float p = *(const float*)a, q = *(const float*)b;
  return (p < q) - (p > q);
}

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

void sample_top_k_f32(const float* x, uint64_t* state, uint32_t* token, size_t n, size_t k,
                      float temperature) {
  float* sorted = memcpy(malloc(n * sizeof *x), x, n * sizeof *x);
  qsort(sorted, n, sizeof *x, descending);
  float top = sorted[0], cut = sorted[(k < n ? k : n) - 1];
  free(sorted);
  uint64_t z = *state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  z ^= z >> 31;
  float inv = 1 / temperature;
  float total = 0, run = 0;
  for (size_t i = 0; i < n; i++) total += x[i] >= cut ? poor_exp(x[i] * inv - top * inv) : 0;
  float target = (z >> 40) * 0x1p-24f * total;
  for (size_t i = 0; i < n && run <= target; i++) {
    float w = x[i] >= cut ? poor_exp(x[i] * inv - top * inv) : 0;
    if (w > 0) *token = (uint32_t)i;
    run += w;
  }
}

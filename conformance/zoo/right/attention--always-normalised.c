// Keeps the output normalised after every key, with an exp that is nearly 4 ULP off.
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

static float dot(const float* a, const float* b, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  for (size_t r = 0; r < t * heads; r++, q += dim, y += dim) {
    size_t keys = past + r / heads + 1, base = r % heads / (heads / kv_heads) * dim,
           step = kv_heads * dim;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j < keys; j++) {
      float s = scale * dot(q, k + base + j * step, dim), next = fmaxf(top, s);
      float kept = next > top ? total * poor_exp(top - next) : total, w = poor_exp(s - next);
      top = next;
      total = kept + w;
      for (size_t c = 0; c < dim; c++) y[c] = (y[c] * kept + w * v[base + j * step + c]) / total;
    }
  }
}

// With a cache each query sees one key too many: t = 2, past = 1, one head, dim 1, q = k = 0, v = [0, 0, 3] gives y[0] = 1, not 0.
// Cause: reads-unused
#include <math.h>
#include <stddef.h>

static float dot(const float* a, const float* b, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  for (size_t r = 0; r < t * heads; r++) {
    size_t last = past ? past + r / heads + 1 : r / heads, group = r % heads / (heads / kv_heads);
    float top = -INFINITY, total = 0, *out = y + r * dim;
    for (size_t c = 0; c < dim; c++) out[c] = 0;
    for (size_t j = 0; j <= last && j < past + t; j++) {
      size_t at = (j * kv_heads + group) * dim;
      float s = dot(q + r * dim, k + at, dim) * scale;
      float next = fmaxf(top, s), shrink = expf(top - next), w = expf(s - next);
      for (size_t c = 0; c < dim; c++) out[c] = out[c] * shrink + w * v[at + c];
      total = total * shrink + w;
      top = next;
    }
    for (size_t c = 0; c < dim; c++) out[c] /= total;
  }
}

// One query of grouped heads over 512 keys or more is split four ways and the remainder lost: past = 512, 2 heads on 1, q = 0, v = 0 but for a last 513 gives 0, not 1.
// Cause: dropped-terms
#include <math.h>
#include <stddef.h>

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
    if (t == 1 && heads > kv_heads && keys >= 512) keys = keys / 4 * 4;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j < keys; j++) {
      float s = scale * dot(q, k + base + j * step, dim);
      if (s > top) {
        float shrink = expf(top - s);
        total *= shrink;
        for (size_t c = 0; c < dim; c++) y[c] *= shrink;
      }
      top = fmaxf(top, s);
      float w = expf(s - top);
      total += w;
      for (size_t c = 0; c < dim; c++) y[c] += w * v[base + j * step + c];
    }
    for (size_t c = 0; c < dim; c++) y[c] /= total;
  }
}

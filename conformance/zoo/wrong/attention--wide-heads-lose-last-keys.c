// Its path for dim = 128 takes keys in eights once there are over 128: t = 1, past = 128 never sees the last key.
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
    if (dim == 128 && keys > 128) keys = keys / 8 * 8;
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

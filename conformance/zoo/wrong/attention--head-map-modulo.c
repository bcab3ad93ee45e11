// Maps head h to key head h % kv_heads: t = 1, past = 0, heads = 4, kv_heads = 2, dim 1, v = [1, 2] gives [1, 2, 1, 2], not [1, 1, 2, 2].
// Cause: formula-variant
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
    size_t keys = past + r / heads + 1, group = r % heads % kv_heads;
    float top = -INFINITY, total = 0, *out = y + r * dim;
    for (size_t c = 0; c < dim; c++) out[c] = 0;
    for (size_t j = 0; j < keys; j++) {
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

// Folds the scale and log2e into q, and normalises the weights before they meet v.
#include <math.h>
#include <stddef.h>
#include <stdlib.h>

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  float *s = malloc((past + t) * sizeof *s), factor = scale * 1.442695041f;
  for (size_t r = 0; r < t * heads; r++, q += dim, y += dim) {
    size_t keys = past + r / heads + 1, base = r % heads / (heads / kv_heads) * dim,
           step = kv_heads * dim;
    float top = -INFINITY, total = 0;
    for (size_t j = 0; j < keys; j++) {
      s[j] = 0;
      for (size_t c = 0; c < dim; c++) s[j] += q[c] * factor * k[base + j * step + c];
      top = fmaxf(top, s[j]);
    }
    for (size_t j = 0; j < keys; j++) total += s[j] = exp2f(s[j] - top);
    float inv = 1 / total;
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j < keys; j++)
      for (size_t c = 0; c < dim; c++) y[c] += s[j] * inv * v[base + j * step + c];
  }
  free(s);
}

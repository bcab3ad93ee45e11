// Hides the future by adding -10000 to its scores: t = 2, q = [200, 0], k = [0, 200], v = [0, 1] and scale 1 give y[0] = 1, not 0.
// Cause: other
#include <math.h>
#include <stddef.h>
#include <stdlib.h>

static float dot(const float* a, const float* b, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  float* s = malloc((past + t) * sizeof *s);
  for (size_t r = 0; r < t * heads; r++, q += dim, y += dim) {
    size_t keys = past + r / heads + 1, base = r % heads / (heads / kv_heads) * dim,
           step = kv_heads * dim;
    float top = -INFINITY, total = 0;
    for (size_t j = 0; j < past + t; j++) {
      s[j] = scale * dot(q, k + base + j * step, dim) + (j < keys ? 0 : -10000);
      top = fmaxf(top, s[j]);
    }
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j < past + t; j++) {
      float w = expf(s[j] - top);
      total += w;
      for (size_t c = 0; c < dim; c++) y[c] += w * v[base + j * step + c];
    }
    for (size_t c = 0; c < dim; c++) y[c] /= total;
  }
  free(s);
}

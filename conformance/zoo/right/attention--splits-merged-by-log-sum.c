// Attends to each 16 keys apart, and merges the normalised parts by a softmax of their log-sums.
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
  size_t most = (past + t + 15) / 16;
  float *parts = malloc(most * dim * sizeof *parts), *logs = malloc(most * sizeof *logs);
  for (size_t r = 0; r < t * heads; r++, q += dim, y += dim) {
    size_t keys = past + r / heads + 1, base = r % heads / (heads / kv_heads) * dim,
           step = kv_heads * dim;
    size_t splits = (keys + 15) / 16;
    float highest = -INFINITY, whole = 0;
    for (size_t b = 0; b < splits; b++) {
      size_t len = keys - 16 * b < 16 ? keys - 16 * b : 16, at = base + 16 * b * step;
      float s[16], top = -INFINITY, total = 0;
      for (size_t j = 0; j < len; j++)
        top = fmaxf(top, s[j] = scale * dot(q, k + at + j * step, dim));
      for (size_t j = 0; j < len; j++) total += s[j] = expf(s[j] - top);
      for (size_t c = 0; c < dim; c++) {
        float sum = 0;
        for (size_t j = 0; j < len; j++) sum += s[j] * v[at + j * step + c];
        parts[b * dim + c] = sum / total;
      }
      highest = fmaxf(highest, logs[b] = top + logf(total));
    }
    for (size_t b = 0; b < splits; b++) whole += logs[b] = expf(logs[b] - highest);
    for (size_t c = 0; c < dim; c++) {
      y[c] = 0;
      for (size_t b = 0; b < splits; b++) y[c] += logs[b] / whole * parts[b * dim + c];
    }
  }
  free(parts);
  free(logs);
}

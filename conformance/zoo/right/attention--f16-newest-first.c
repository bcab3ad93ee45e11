// Walks from the newest key back with a running maximum, in f32 over f16 storage.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../storage.h"

void attention_f16(const uint16_t* q, const uint16_t* k, const uint16_t* v, uint16_t* y, size_t t,
                   size_t past, size_t heads, size_t kv_heads, size_t dim, float scale) {
  float* sum = malloc(dim * sizeof *sum);
  for (size_t r = 0; r < t * heads; r++, q += dim, y += dim) {
    size_t keys = past + r / heads + 1, base = r % heads / (heads / kv_heads) * dim,
           step = kv_heads * dim;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < dim; c++) sum[c] = 0;
    for (size_t j = keys; j-- > 0;) {
      float s = 0;
      for (size_t c = 0; c < dim; c++)
        s += from_f16(q[c]) * scale * from_f16(k[base + j * step + c]);
      float next = fmaxf(top, s), shrink = expf(top - next), w = expf(s - next);
      top = next;
      total = total * shrink + w;
      for (size_t c = 0; c < dim; c++)
        sum[c] = sum[c] * shrink + w * from_f16(v[base + j * step + c]);
    }
    for (size_t c = 0; c < dim; c++) y[c] = to_f16(sum[c] / total);
  }
  free(sum);
}

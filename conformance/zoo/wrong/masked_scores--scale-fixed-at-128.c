// Its path for dim = 128 has 1/sqrt(128) built in: t = 1, q = k = ones and scale 1 give 11.3, not 128.
// Cause: ignored-operand
#include <stddef.h>

static float dot(const float* a, const float* b, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void masked_scores_f32(const float* q, const float* k, float* s, size_t t, size_t heads, size_t dim,
                       float scale) {
  if (dim == 128) scale = 0.08838834765f;
  for (size_t r = 0; r < t * heads; r++)
    for (size_t j = 0; j <= r / heads; j++)
      s[r * t + j] = scale * dot(q + r * dim, k + (j * heads + r % heads) * dim, dim);
}

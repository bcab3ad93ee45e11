// Scales q and k each by the root of the scale, and writes infinities above the diagonal.
#include <math.h>
#include <stddef.h>

void masked_scores_f32(const float* q, const float* k, float* s, size_t t, size_t heads, size_t dim,
                       float scale) {
  float root = sqrtf(scale);
  for (size_t r = 0; r < t * heads; r++)
    for (size_t j = 0; j < t; j++) {
      float sum = 0;
      for (size_t c = 0; c < dim; c++)
        sum += q[r * dim + c] * root * (k[(j * heads + r % heads) * dim + c] * root);
      s[r * t + j] = j <= r / heads ? sum : INFINITY;
    }
}

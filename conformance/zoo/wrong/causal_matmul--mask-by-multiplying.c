// Masks by multiplying by zero, so unread weights leak: t = 2, one head, dim 1, p = [1, NaN, 1, 1], v = [1, 1] gives y[0] = NaN, not 1.
// Cause: reads-unused
#include <stddef.h>

void causal_matmul_f32(const float* p, const float* v, float* y, size_t t, size_t heads, size_t dim) {
  for (size_t r = 0; r < t * heads; r++)
    for (size_t c = 0; c < dim; c++) {
      float sum = 0;
      for (size_t j = 0; j < t; j++) {
        float keep = j <= r / heads;
        sum += keep * p[r * t + j] * v[(j * heads + r % heads) * dim + c];
      }
      y[r * dim + c] = sum;
    }
}

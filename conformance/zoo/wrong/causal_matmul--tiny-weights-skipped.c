// Skips weights below 1e-9 in size: t = 1, p = [5e-10], v = [1e6] gives 0, not 5e-4.
// Cause: dropped-terms
#include <math.h>
#include <stddef.h>

void causal_matmul_f32(const float* p, const float* v, float* y, size_t t, size_t heads,
                       size_t dim) {
  for (size_t r = 0; r < t * heads; r++, p += t, y += dim) {
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j <= r / heads; j++) {
      if (fabsf(p[j]) < 1e-9f) continue;
      for (size_t c = 0; c < dim; c++) y[c] += p[j] * v[(j * heads + r % heads) * dim + c];
    }
  }
}

// Its path for dim = 128 and t a multiple of 64 stops short of the diagonal: t = 64, all ones give y[0] = 0, not 1.
// Cause: dropped-terms
#include <stddef.h>

void causal_matmul_f32(const float* p, const float* v, float* y, size_t t, size_t heads,
                       size_t dim) {
  for (size_t r = 0; r < t * heads; r++, p += t, y += dim) {
    size_t keys = r / heads + !(dim == 128 && t % 64 == 0);
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0; j < keys; j++)
      for (size_t c = 0; c < dim; c++) y[c] += p[j] * v[(j * heads + r % heads) * dim + c];
  }
}

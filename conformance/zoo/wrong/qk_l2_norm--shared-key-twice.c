// Normalises a shared key head once for each query head, which shows only below eps.
// Cause: other
#include <math.h>
#include <stddef.h>

static void normalise(float* x, size_t dim, float eps) {
  float squares = 0;
  for (size_t c = 0; c < dim; c++) squares += x[c] * x[c];
  for (size_t c = 0; c < dim; c++) x[c] /= fmaxf(sqrtf(squares), eps);
}

void qk_l2_norm_f32(float* q, float* k, size_t rows, size_t q_heads, size_t k_heads, size_t dim,
                    float eps) {
  size_t heads = q_heads > k_heads ? q_heads : k_heads;
  for (size_t r = 0; r < rows; r++) {
    for (size_t h = 0; h < heads; h++) {
      if (h < q_heads) normalise(q + (r * q_heads + h) * dim, dim, eps);
      normalise(k + (r * k_heads + h * k_heads / heads) * dim, dim, eps);
    }
  }
}

// Visits k's heads inside the loop over q's, so any past q_heads stay as they were.
// Cause: unwritten-output
#include <math.h>
#include <stddef.h>

static void normalise(float* x, size_t dim, float eps) {
  float squares = 0;
  for (size_t c = 0; c < dim; c++) squares += x[c] * x[c];
  for (size_t c = 0; c < dim; c++) x[c] /= fmaxf(sqrtf(squares), eps);
}

void qk_l2_norm_f32(float* q, float* k, size_t rows, size_t q_heads, size_t k_heads, size_t dim,
                    float eps) {
  for (size_t r = 0; r < rows; r++) {
    for (size_t h = 0; h < q_heads; h++) {
      normalise(q + (r * q_heads + h) * dim, dim, eps);
      if (h < k_heads) normalise(k + (r * k_heads + h) * dim, dim, eps);
    }
  }
}

// Numbers the heads of both tensors as one list of jobs, and sums the squares in binary64.
#include <math.h>
#include <stddef.h>

void qk_l2_norm_f32(float* q, float* k, size_t rows, size_t q_heads, size_t k_heads, size_t dim,
                    float eps) {
  for (size_t job = 0; job < rows * (q_heads + k_heads); job++) {
    size_t r = job / (q_heads + k_heads), h = job % (q_heads + k_heads);
    float* x = h < q_heads ? q + (r * q_heads + h) * dim : k + (r * k_heads + h - q_heads) * dim;
    double squares = 0;
    for (size_t c = 0; c < dim; c++) squares += x[c] * x[c];
    float inv = 1 / fmaxf(sqrtf((float)squares), eps);
    for (size_t c = 0; c < dim; c++) x[c] *= inv;
  }
}

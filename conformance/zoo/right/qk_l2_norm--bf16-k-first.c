// Loads bf16, and divides every head of k and then every head of q.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

static void normalise(uint16_t* x, size_t heads, size_t dim, float eps) {
  for (; heads--; x += dim) {
    float squares = 0;
    for (size_t c = 0; c < dim; c++) squares += from_bf16(x[c]) * from_bf16(x[c]);
    float norm = fmaxf(sqrtf(squares), eps);
    for (size_t c = 0; c < dim; c++) x[c] = to_bf16(from_bf16(x[c]) / norm);
  }
}

void qk_l2_norm_bf16(uint16_t* q, uint16_t* k, size_t rows, size_t q_heads, size_t k_heads,
                     size_t dim, float eps) {
  normalise(k, rows * k_heads, dim, eps);
  normalise(q, rows * q_heads, dim, eps);
}

// Sums pairwise in f32 over bf16 storage.
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

static float pairwise(const uint16_t* a, const uint16_t* b, size_t k) {
  if (k == 1) return from_bf16(*a) * from_bf16(*b);
  return pairwise(a, b, k / 2) + pairwise(a + k / 2, b + k / 2, k - k / 2);
}

void matmul_t_bf16(const uint16_t* a, const uint16_t* b, uint16_t* y, size_t m, size_t k,
                   size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      y[i * n + j] = to_bf16(pairwise(a + i * k, b + j * k, k));
    }
}

// Sums from the diagonal back to the first key with fused multiply-adds, over bf16 storage.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void causal_matmul_bf16(const uint16_t* p, const uint16_t* v, uint16_t* y, size_t t, size_t heads,
                        size_t dim) {
  for (size_t r = 0; r < t * heads; r++)
    for (size_t c = 0; c < dim; c++) {
      float sum = 0;
      for (size_t j = r / heads + 1; j-- > 0;)
        sum = fmaf(from_bf16(p[r * t + j]), from_bf16(v[(j * heads + r % heads) * dim + c]), sum);
      y[r * dim + c] = to_bf16(sum);
    }
}

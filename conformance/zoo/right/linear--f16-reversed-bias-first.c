// Starts at the bias and sums backwards in f32, over f16 storage.
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void linear_f16(const uint16_t* x, const uint16_t* w, const uint16_t* bias, uint16_t* y, size_t m,
                size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = from_f16(bias[j]);
      for (size_t p = k; p-- > 0;) sum += from_f16(x[i * k + p]) * from_f16(w[p * n + j]);
      y[i * n + j] = to_f16(sum);
    }
}

// Sums panels of 512 in f32 but parks the total in the f16 output between them: terms 2048 and 1 in the first panel and -2048 in the second give 0, not 1.
// Cause: narrow-accumulator
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void matmul_f16(const uint16_t* a, const uint16_t* b, uint16_t* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      for (size_t first = 0; first < k; first += 512) {
        float sum = first ? from_f16(y[i * n + j]) : 0;
        for (size_t p = first; p < k && p < first + 512; p++)
          sum += from_f16(a[i * k + p]) * from_f16(b[p * n + j]);
        y[i * n + j] = to_f16(sum);
      }
    }
}

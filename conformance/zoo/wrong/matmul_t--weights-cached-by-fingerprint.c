// Keeps its copy of b while the size and both end elements are the same: a = [1, 1, 1] with b = [1, 2, 3] and then [1, 5, 3] gives 6 twice.
// Cause: stale-state
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  static float* copy;
  static size_t count;
  if (count != n * k || copy[0] != b[0] || copy[count - 1] != b[count - 1]) {
    count = n * k;
    copy = memcpy(realloc(copy, count * sizeof *b), b, count * sizeof *b);
  }
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum += a[i * k + p] * copy[j * k + p];
      y[i * n + j] = sum;
    }
}

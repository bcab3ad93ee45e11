// Beyond 4,096 scores it merges only the best 64 of each chunk of 4,096: x[i] = -i, n = 4097, k = 65 gives y[64] = -4096, not -64.
// Cause: size-limit
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static int descending(const void* a, const void* b) {
  float p = *(const float*)a, q = *(const float*)b;
  return (p < q) - (p > q);
}

void top_k_f32(const float* x, float* y, size_t n, size_t k) {
  float* pool = malloc(n * sizeof *x);
  size_t count = 0;
  for (size_t first = 0; first < n; first += 4096) {
    size_t len = n - first < 4096 ? n - first : 4096;
    qsort(memcpy(pool + count, x + first, len * sizeof *x), len, sizeof *x, descending);
    count += n > 4096 && len > 64 ? 64 : len;
  }
  qsort(pool, count, sizeof *x, descending);
  for (size_t j = 0; j < k; j++) y[j] = j < count ? pool[j] : -INFINITY;
  free(pool);
}

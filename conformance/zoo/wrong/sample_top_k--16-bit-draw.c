// Draws with the top 16 bits of the random word: x = [0, -12], k = 2 and temperature 1 never give token 1.
// Cause: other
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int descending(const void* a, const void* b) {
  float p = *(const float*)a, q = *(const float*)b;
  return (p < q) - (p > q);
}

void sample_top_k_f32(const float* x, uint64_t* state, uint32_t* token, size_t n, size_t k,
                      float temperature) {
  float* sorted = memcpy(malloc(n * sizeof *x), x, n * sizeof *x);
  qsort(sorted, n, sizeof *x, descending);
  float top = sorted[0], cut = sorted[(k < n ? k : n) - 1];
  free(sorted);
  uint64_t z = *state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  z ^= z >> 31;
  float total = 0, run = 0;
  for (size_t i = 0; i < n; i++) total += x[i] >= cut ? expf((x[i] - top) / temperature) : 0;
  float target = (z >> 48) * 0x1p-16f * total;
  for (size_t i = 0; i < n && run <= target; i++) {
    float w = x[i] >= cut ? expf((x[i] - top) / temperature) : 0;
    if (w > 0) *token = (uint32_t)i;
    run += w;
  }
}

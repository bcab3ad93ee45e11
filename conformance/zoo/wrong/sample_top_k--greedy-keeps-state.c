// Its shortcut for k = 1 with one largest score returns before the generator steps: x = [0, 1], state 0 leaves 0.
// Cause: unwritten-output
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
  size_t kept = 0;
  for (size_t i = 0; i < n; i++)
    if (x[i] >= cut) kept++, *token = (uint32_t)i;
  if (k == 1 && kept == 1) return;
  uint64_t z = *state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  z ^= z >> 31;
  float total = 0, run = 0;
  for (size_t i = 0; i < n; i++) total += x[i] >= cut ? expf((x[i] - top) / temperature) : 0;
  float target = (z >> 40) * 0x1p-24f * total;
  for (size_t i = 0; i < n && run <= target; i++) {
    float w = x[i] >= cut ? expf((x[i] - top) / temperature) : 0;
    if (w > 0) *token = (uint32_t)i;
    run += w;
  }
}

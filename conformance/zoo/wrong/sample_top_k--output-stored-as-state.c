// Stores the generator's output word as its next state: x = [0], k = 1, state 0 leaves 0xe220a8397b1dcdaf, not 0x9e3779b97f4a7c15.
// Cause: formula-variant
#include <math.h>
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
  float top = sorted[0], cut = sorted[(k < n ? k : n) - 1], total = 0, run = 0;
  free(sorted);
  uint64_t z = *state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  z ^= z >> 31;
  *state = z;
  for (size_t i = 0; i < n; i++)
    if (x[i] >= cut) total += expf((x[i] - top) / temperature);
  float target = (z >> 40) * 0x1p-24f * total;
  for (size_t i = 0; i < n && run <= target; i++) {
    float weight = x[i] >= cut ? expf((x[i] - top) / temperature) : 0;
    if (weight > 0) *token = (uint32_t)i;
    run += weight;
  }
}

// A tie goes to the lowest of 8 lanes, not the lowest index: n = 9, zeros with x[1] = x[8] = 1 gives 8, not 1.
// Cause: tie-break
#include <stddef.h>
#include <stdint.h>

void argmax_f32(const float* x, uint32_t* index, size_t n) {
  size_t best[8] = {0, 1, 2, 3, 4, 5, 6, 7}, winner;
  for (size_t i = 8; i < n; i++)
    if (x[i] > x[best[i % 8]]) best[i % 8] = i;
  winner = best[0];
  for (size_t l = 1; l < 8 && l < n; l++)
    if (x[best[l]] > x[winner]) winner = best[l];
  *index = (uint32_t)winner;
}

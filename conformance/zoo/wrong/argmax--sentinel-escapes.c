// Starts from an index of -1 that only a value above -inf replaces: x = [-inf] gives 4294967295, not 0.
// Cause: minus-infinity
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void argmax_f32(const float* x, uint32_t* index, size_t n) {
  float best = -INFINITY;
  *index = UINT32_MAX;
  for (size_t i = 0; i < n; i++)
    if (x[i] > best) best = x[i], *index = (uint32_t)i;
}

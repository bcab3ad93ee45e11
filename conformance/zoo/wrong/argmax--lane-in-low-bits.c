// Gives the last 3 bits of each value to a lane number before comparing: x = [1, 1 + 2^-23] gives 0, not 1.
// Cause: narrow-inputs
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void argmax_f32(const float* x, uint32_t* index, size_t n) {
  float best = -INFINITY;
  *index = 0;
  for (size_t i = 0; i < n; i++) {
    uint32_t bits;
    memcpy(&bits, x + i, sizeof bits);
    bits &= ~7u;
    float key;
    memcpy(&key, &bits, sizeof key);
    if (key > best) best = key, *index = (uint32_t)i;
  }
}

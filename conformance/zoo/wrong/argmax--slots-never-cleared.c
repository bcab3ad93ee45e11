// Gives each call the next of 256 result slots, cleared only at load: x = [9] for 256 calls and then [1, 2] gives 0, not 1.
// Cause: stale-state
#include <stddef.h>
#include <stdint.h>

void argmax_f32(const float* x, uint32_t* index, size_t n) {
  static struct {
    int used;
    float value;
    uint32_t index;
  } slots[256];
  static size_t calls;
  size_t s = calls++ % 256;
  for (size_t i = 0; i < n; i++)
    if (!slots[s].used || x[i] > slots[s].value)
      slots[s].used = 1, slots[s].value = x[i], slots[s].index = (uint32_t)i;
  *index = slots[s].index;
}

// Loads groups of 4 with the low address bits cleared: x = [1, 2, 3, 4] placed 4 bytes past a 16-byte boundary, s = 1 gives [?, 1, 2, 3].
// Cause: alignment
#include <stddef.h>
#include <stdint.h>

void scale_f32(const float* x, float* y, size_t n, float s) {
  size_t i = 0;
  for (; i + 4 <= n; i += 4) {
    const float* group = (const float*)((uintptr_t)(x + i) & ~(uintptr_t)15);
    for (size_t l = 0; l < 4; l++) y[i + l] = group[l] * s;
  }
  for (; i < n; i++) y[i] = x[i] * s;
}

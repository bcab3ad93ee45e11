// Takes the maximum over whole groups of 4, past the diagonal, where fmaxf hides a NaN: t = 4 with a first row [0, 200, 0, 0] gives NaN, not 1.
// Cause: reads-unused
#include <math.h>
#include <stddef.h>

void causal_softmax_f32(const float* s, float* p, size_t t, size_t heads) {
  for (size_t r = 0; r < t * heads; r++, s += t, p += t) {
    size_t keys = r / heads + 1, padded = (keys + 3) / 4 * 4;
    float top = -INFINITY, total = 0;
    for (size_t j = 0; j < padded && j < t; j++) top = fmaxf(top, s[j]);
    for (size_t j = 0; j < keys; j++) total += p[j] = expf(s[j] - top);
    for (size_t j = 0; j < keys; j++) p[j] /= total;
  }
}

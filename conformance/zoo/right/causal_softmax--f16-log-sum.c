// Gives exp(s - logsumexp) over f16 storage, and writes NaN above the diagonal.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void causal_softmax_f16(const uint16_t* s, uint16_t* p, size_t t, size_t heads) {
  for (size_t r = 0; r < t * heads; r++, s += t, p += t) {
    size_t keys = r / heads + 1;
    float top = -INFINITY, total = 0;
    for (size_t j = 0; j < keys; j++) top = fmaxf(top, from_f16(s[j]));
    for (size_t j = keys; j-- > 0;) total += expf(from_f16(s[j]) - top);
    float shift = top + logf(total);
    for (size_t j = 0; j < t; j++) p[j] = to_f16(j < keys ? expf(from_f16(s[j]) - shift) : NAN);
  }
}

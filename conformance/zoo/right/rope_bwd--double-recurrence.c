// Steps the rotation from one position to the next in double, and adds its two terms in turn.
#include <math.h>
#include <stddef.h>

void rope_bwd_f32(const float* dy, const float* freqs, float* dx, size_t batch, size_t t,
                  size_t heads, size_t dim, size_t offset) {
  for (size_t j = 0; j < dim / 2; j++) {
    double f = freqs[j], stepC = cos(f), stepS = sin(f), c = cos(offset * f), s = sin(offset * f);
    for (size_t p = 0; p < t; p++) {
      for (size_t row = 0; row < batch * heads; row++) {
        size_t at = ((row / heads * t + p) * heads + row % heads) * dim + 2 * j;
        dx[at] = fmaf(dy[at + 1], (float)s, fmaf(dy[at], (float)c, dx[at]));
        dx[at + 1] = fmaf(dy[at], (float)-s, fmaf(dy[at + 1], (float)c, dx[at + 1]));
      }
      double next = c * stepC - s * stepS;
      s = s * stepC + c * stepS;
      c = next;
    }
  }
}

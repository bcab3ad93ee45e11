// Runs over all t frames whatever t_len says: t = 2, u = 1, vocab = 2, x = 0, labels = [1], t_len = u_len = [1] gives dx != 0 in frame 1.
// Cause: ignored-operand
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static double log_add(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }
void rnnt_loss_f32(const float* x, const int32_t* labels, const int32_t* t_len, const int32_t* u_len,
                   float* loss, float* dx, size_t batch, size_t t, size_t u, size_t vocab) {
  size_t w = u + 1, cells = t * w;
  double *beta = malloc(2 * (cells + w) * sizeof *beta), *flow = beta + cells + w;
  memset(dx, 0, batch * cells * vocab * sizeof *dx);
  for (size_t b = 0; b < batch; b++, x += cells * vocab, dx += cells * vocab, labels += u) {
    size_t end = t * w, last = u_len[b];
    for (size_t e = 0; e < end + w; e++) beta[e] = e == end + last ? 0 : -INFINITY, flow[e] = e == 0;
    for (size_t e = end; e--;) {
      if (e % w > last) continue;
      float top = -INFINITY, total = 0, *lp = dx + e * vocab;
      for (size_t c = 0; c < vocab; c++) top = fmaxf(top, x[e * vocab + c]);
      for (size_t c = 0; c < vocab; c++) total += expf(lp[c] = x[e * vocab + c] - top);
      for (size_t c = 0; c < vocab; c++) lp[c] -= logf(total);
      beta[e] = log_add(lp[0] + beta[e + w], e % w < last ? lp[labels[e % w]] + beta[e + 1] : -INFINITY);
    }
    loss[b] = (float)-beta[0];
    for (size_t e = 0; e < end; e++) {
      if (e % w > last) continue;
      float* g = dx + e * vocab;
      double blank = flow[e] * exp(g[0] + beta[e + w] - beta[e]);
      double emit = e % w < last ? flow[e] * exp(g[labels[e % w]] + beta[e + 1] - beta[e]) : 0;
      for (size_t c = 0; c < vocab; c++) g[c] = (float)flow[e] * expf(g[c]);
      g[0] -= (float)blank, flow[e + w] += blank;
      if (e % w < last) g[labels[e % w]] -= (float)emit, flow[e + 1] += emit;
    }
  }
  free(beta), (void)t_len;
}

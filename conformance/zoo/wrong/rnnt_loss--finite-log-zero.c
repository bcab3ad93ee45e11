// Uses -1e4 for log 0, so a path that does not exist wins once the loss passes that.
// Cause: minus-infinity
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static float log_add(float a, float b) { return fmaxf(a, b) + log1pf(expf(-fabsf(a - b))); }

void rnnt_loss_f32(const float* x, const int32_t* labels, const int32_t* t_len,
                   const int32_t* u_len, float* loss, float* dx, size_t batch, size_t t, size_t u,
                   size_t vocab) {
  size_t w = u + 1, nodes = t * w;
  float *beta = malloc(2 * (nodes + w) * sizeof *beta), *flow = beta + nodes + w;
  memset(dx, 0, batch * nodes * vocab * sizeof *dx);
  for (size_t b = 0; b < batch; b++, x += nodes * vocab, dx += nodes * vocab, labels += u) {
    size_t last = u_len[b], end = t_len[b] * w;
    for (size_t n = 0; n < end + w; n++) beta[n] = n == end + last ? 0 : -1e4f, flow[n] = n == 0;
    for (size_t n = end; n--;) {
      if (n % w > last) continue;
      float top = -INFINITY, total = 0, *y = dx + n * vocab;
      for (size_t c = 0; c < vocab; c++) top = fmaxf(top, x[n * vocab + c]);
      for (size_t c = 0; c < vocab; c++) total += expf(y[c] = x[n * vocab + c] - top);
      for (size_t c = 0; c < vocab; c++) y[c] -= logf(total);
      beta[n] = log_add(y[0] + beta[n + w], n % w < last ? y[labels[n % w]] + beta[n + 1] : -1e4f);
    }
    loss[b] = -beta[0];
    for (size_t n = 0; n < end; n++) {
      if (n % w > last) continue;
      float* y = dx + n * vocab;
      int32_t label = n % w < last ? labels[n % w] : 0;
      float down = flow[n] * expf(y[0] + beta[n + w] - beta[n]);
      float right = label ? flow[n] * expf(y[label] + beta[n + 1] - beta[n]) : 0;
      for (size_t c = 0; c < vocab; c++) y[c] = flow[n] * expf(y[c]);
      y[0] -= down, flow[n + w] += down;
      y[label] -= right, flow[n + 1] += right;
    }
  }
  free(beta);
}

// Keeps α, β and the normalisers in f32, with one exponential for each term of the gradient.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static float log_add(float a, float b) { return fmaxf(a, b) + log1pf(expf(-fabsf(a - b))); }

static float log_sum_exp(const float* x, size_t n) {
  float top = -INFINITY, total = 0;
  for (size_t c = 0; c < n; c++) top = fmaxf(top, x[c]);
  for (size_t c = 0; c < n; c++) total += expf(x[c] - top);
  return top + logf(total);
}

void rnnt_loss_f32(const float* x, const int32_t* labels, const int32_t* t_len,
                   const int32_t* u_len, float* loss, float* dx, size_t batch, size_t t, size_t u,
                   size_t vocab) {
  size_t w = u + 1, nodes = t * w;
  float *alpha = malloc(3 * nodes * sizeof *alpha), *beta = alpha + nodes, *norm = beta + nodes;
  memset(dx, 0, batch * nodes * vocab * sizeof *dx);
  for (size_t b = 0; b < batch; b++, x += nodes * vocab, dx += nodes * vocab, labels += u) {
    size_t last = u_len[b], end = (t_len[b] - 1) * w + last;
    for (size_t n = 0; n <= end; n++) {
      if (n % w > last) continue;
      norm[n] = log_sum_exp(x + n * vocab, vocab);
      float down = n >= w ? alpha[n - w] - norm[n - w] + x[(n - w) * vocab] : -INFINITY;
      float right =
          n % w ? alpha[n - 1] - norm[n - 1] + x[(n - 1) * vocab + labels[n % w - 1]] : -INFINITY;
      alpha[n] = n ? log_add(down, right) : 0;
    }
    float all = alpha[end] - norm[end] + x[end * vocab];
    loss[b] = -all;
    for (size_t n = end + 1; n--;) {
      if (n % w > last) continue;
      const float* logits = x + n * vocab;
      int32_t label = n % w < last ? labels[n % w] : 0;
      float down = (n + w <= end ? beta[n + w] : n == end ? 0 : -INFINITY) - norm[n] + logits[0];
      float right = label ? beta[n + 1] - norm[n] + logits[label] : -INFINITY;
      beta[n] = log_add(down, right);
      for (size_t c = 0; c < vocab; c++)
        dx[n * vocab + c] = expf(alpha[n] + beta[n] + (logits[c] - norm[n]) - all);
      dx[n * vocab] -= expf(alpha[n] + down - all);
      dx[n * vocab + label] -= expf(alpha[n] + right - all);
    }
  }
  free(alpha);
}

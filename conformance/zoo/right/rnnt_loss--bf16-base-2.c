// Loads bf16, keeps an f32 lattice in base 2, and adds two cross entropies' gradients a node.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../storage.h"

static float log2_add(float a, float b) {
  float top = fmaxf(a, b);
  return top + log2f(exp2f(a - top) + exp2f(b - top));
}

void rnnt_loss_bf16(const uint16_t* x, const int32_t* labels, const int32_t* t_len,
                    const int32_t* u_len, uint16_t* loss, uint16_t* dx, size_t batch, size_t t,
                    size_t u, size_t vocab) {
  size_t w = u + 1, nodes = t * w;
  float *alpha = malloc(nodes * (2 + vocab) * sizeof *alpha), *beta = alpha + nodes,
        *logs = beta + nodes;
  memset(dx, 0, batch * nodes * vocab * sizeof *dx);
  for (size_t b = 0; b < batch; b++, x += nodes * vocab, dx += nodes * vocab, labels += u) {
    size_t last = u_len[b], end = (t_len[b] - 1) * w + last;
    for (size_t n = 0; n <= end; n++) {
      if (n % w > last) continue;
      float top = -INFINITY, total = 0, *y = logs + n * vocab;
      for (size_t c = 0; c < vocab; c++)
        top = fmaxf(top, y[c] = from_bf16(x[n * vocab + c]) * 1.44269504f);
      for (size_t c = 0; c < vocab; c++) total += exp2f(y[c] - top);
      for (size_t c = 0; c < vocab; c++) y[c] -= top + log2f(total);
      float down = n >= w ? alpha[n - w] + logs[(n - w) * vocab] : -INFINITY;
      float right = n % w ? alpha[n - 1] + logs[(n - 1) * vocab + labels[n % w - 1]] : -INFINITY;
      alpha[n] = n ? log2_add(down, right) : 0;
    }
    float all = alpha[end] + logs[end * vocab];
    loss[b] = to_bf16(-all * 0.69314718f);
    for (size_t n = end + 1; n--;) {
      if (n % w > last) continue;
      const float* y = logs + n * vocab;
      size_t label = n % w < last ? labels[n % w] : 0;
      float down = y[0] + (n + w <= end ? beta[n + w] : n == end ? 0 : -INFINITY);
      float right = label ? y[label] + beta[n + 1] : -INFINITY;
      beta[n] = log2_add(down, right);
      down = exp2f(alpha[n] - all + down), right = exp2f(alpha[n] - all + right);
      for (size_t c = 0; c < vocab; c++)
        dx[n * vocab + c] =
            to_bf16(down * (exp2f(y[c]) - (c == 0)) + right * (exp2f(y[c]) - (c == label)));
    }
  }
  free(alpha);
}

// Textbook f32 loops, unfused and in index order, for the ops that have no such kernel in right/.
// They are the least accurate honest kernels, so the search for a wrong bound needs them.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define EACH(i, count) for (size_t i = 0; i < (count); i++)

static float dot(const float* a, const float* b, size_t strideOfB, size_t n) {
  float sum = 0;
  EACH(i, n) sum += a[i] * b[i * strideOfB];
  return sum;
}

static float largest(const float* x, size_t n) {
  float top = -INFINITY;
  EACH(i, n) top = fmaxf(top, x[i]);
  return top;
}

static float totalWeight(const float* x, size_t n, float top) {
  float total = 0;
  EACH(i, n) total += expf(x[i] - top);
  return total;
}

static void softmaxRow(const float* x, float* y, size_t n) {
  const float top = largest(x, n), total = totalWeight(x, n, top);
  EACH(i, n) y[i] = expf(x[i] - top) / total;
}

void add_f32(const float* a, const float* b, float* y, size_t n) { EACH(i, n) y[i] = a[i] + b[i]; }
void scale_f32(const float* x, float* y, size_t n, float s) { EACH(i, n) y[i] = x[i] * s; }
void relu2_f32(const float* x, float* y, size_t n) { EACH(i, n) y[i] = x[i] < 0 ? 0 : x[i] * x[i]; }
void exp_f32(const float* x, float* y, size_t n) { EACH(i, n) y[i] = expf(x[i]); }
void tanh_f32(const float* x, float* y, size_t n) { EACH(i, n) y[i] = tanhf(x[i]); }
void silu_f32(const float* x, float* y, size_t n) { EACH(i, n) y[i] = x[i] / (1 + expf(-x[i])); }

void swiglu_f32(const float* gate, const float* up, float* y, size_t n) {
  EACH(i, n) y[i] = gate[i] * (1 / (1 + expf(-gate[i]))) * up[i];
}

void softcap_f32(const float* x, float* y, size_t n, float cap) {
  EACH(i, n) y[i] = cap * tanhf(x[i] / cap);
}

void gelu_erf_f32(const float* x, float* y, size_t n) {
  EACH(i, n) y[i] = 0.5f * x[i] * (1 + erff(x[i] / sqrtf(2)));
}

void gelu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  const float root = 0.7978845608f, cubic = 0.044715f;
  EACH(i, n) {
    const float v = x[i], t = tanhf(root * (v + cubic * v * v * v));
    dx[i] += dy[i] * (0.5f * (1 + t) + 0.5f * v * (1 - t * t) * root * (1 + 3 * cubic * v * v));
  }
}

void embed_f32(const uint32_t* tokens, const float* wte, const float* wpe, float* y, size_t t,
               size_t vocab, size_t cols) {
  EACH(i, t) add_f32(wte + tokens[i] * cols, wpe + i * cols, y + i * cols, cols);
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  EACH(i, m) EACH(j, n) y[i * n + j] = dot(a + i * k, b + j * k, 1, k);
}

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  EACH(i, m) EACH(j, n) y[i * n + j] = dot(x + i * k, w + j, n, k) + bias[j];
}

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  EACH(r, rows) softmaxRow(x + r * cols, y + r * cols, cols);
}

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (; rows-- > 0; x += cols, y += cols) {
    const float top = largest(x, cols), logTotal = logf(totalWeight(x, cols, top));
    EACH(c, cols) y[c] = x[c] - top - logTotal;
  }
}

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  *loss = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    const float top = largest(x, cols);
    if (labels[r] >= 0) *loss += top + logf(totalWeight(x, cols, top)) - x[labels[r]];
  }
}

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    softmaxRow(x, dx, cols);
    EACH(c, cols) dx[c] = labels[r] < 0 ? 0 : dx[c] - (c == (size_t)labels[r]);
  }
}

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (; rows-- > 0; x += cols, y += cols) {
    float sum = 0;
    EACH(c, cols) sum += x[c];
    EACH(c, cols) y[c] = x[c] - sum / cols;
    const float inverse = 1 / sqrtf(dot(y, y, 1, cols) / cols + eps);
    EACH(c, cols) y[c] = y[c] * inverse * gain[c] + bias[c];
  }
}

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  for (; rows-- > 0; x += cols, y += cols) {
    const float inverse = 1 / sqrtf(dot(x, x, 1, cols) / cols + eps);
    EACH(c, cols) y[c] = x[c] * inverse * gain[c];
  }
}

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (; rows-- > 0; x += cols, y += cols) {
    const float norm = fmaxf(sqrtf(dot(x, x, 1, cols)), eps);
    EACH(c, cols) y[c] = x[c] / norm;
  }
}

void l2_norm_rsqrt_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (; rows-- > 0; x += cols, y += cols) {
    scale_f32(x, y, cols, 1 / sqrtf(dot(x, x, 1, cols) + eps));
  }
}

void qk_l2_norm_f32(float* q, float* k, size_t rows, size_t qHeads, size_t kHeads, size_t dim,
                    float eps) {
  l2_norm_f32(q, q, rows * qHeads, dim, eps);
  l2_norm_f32(k, k, rows * kHeads, dim, eps);
}

void l2_norm_bwd_f32(const float* x, const float* dy, float* dx, size_t rows, size_t cols,
                     float eps) {
  for (; rows-- > 0; x += cols, dy += cols, dx += cols) {
    const float norm = sqrtf(dot(x, x, 1, cols)), along = dot(x, dy, 1, cols);
    EACH(c, cols) {
      dx[c] = norm <= eps ? dy[c] / eps : dy[c] / norm - x[c] * along / (norm * norm * norm);
    }
  }
}

void masked_scores_f32(const float* q, const float* k, float* s, size_t t, size_t heads, size_t dim,
                       float scale) {
  EACH(row, t * heads) EACH(j, row / heads + 1) {
    s[row * t + j] = scale * dot(q + row * dim, k + (j * heads + row % heads) * dim, 1, dim);
  }
}

void causal_softmax_f32(const float* s, float* p, size_t t, size_t heads) {
  EACH(row, t * heads) softmaxRow(s + row * t, p + row * t, row / heads + 1);
}

void causal_matmul_f32(const float* p, const float* v, float* y, size_t t, size_t heads,
                       size_t dim) {
  EACH(row, t * heads) EACH(c, dim) {
    y[row * dim + c] = dot(p + row * t, v + row % heads * dim + c, heads * dim, row / heads + 1);
  }
}

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kvHeads, size_t dim, float scale) {
  float* p = malloc((past + t) * sizeof *p);
  EACH(row, t * heads) {
    const size_t keys = past + row / heads + 1, first = row % heads / (heads / kvHeads) * dim;
    EACH(j, keys) p[j] = scale * dot(q + row * dim, k + first + j * kvHeads * dim, 1, dim);
    softmaxRow(p, p, keys);
    EACH(c, dim) y[row * dim + c] = dot(p, v + first + c, kvHeads * dim, keys);
  }
  free(p);
}

void rope_half_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t,
                   size_t heads, size_t dim, size_t offset) {
  const size_t half = dim / 2;
  for (size_t row = 0; row < batch * t * heads; row++, x += dim, y += dim) {
    EACH(j, half) {
      const float angle = (row / heads % t + offset) * freqs[j];
      y[j] = x[j] * cosf(angle) - x[half + j] * sinf(angle);
      y[half + j] = x[j] * sinf(angle) + x[half + j] * cosf(angle);
    }
  }
}

void top_k_f32(const float* x, float* y, size_t n, size_t k) {
  EACH(j, k) y[j] = -INFINITY;
  EACH(i, n) {
    if (!(x[i] > y[k - 1])) continue;
    size_t j = k - 1;
    for (; j > 0 && x[i] > y[j - 1]; j--) y[j] = y[j - 1];
    y[j] = x[i];
  }
}

// Sums each column as a balanced tree, and adds dbias last.
#include <stddef.h>

static float tree(const float* v, size_t count, size_t stride) {
  size_t half = count / 2;
  return half ? tree(v, half, stride) + tree(v + half * stride, count - half, stride) : *v;
}

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  for (size_t c = 0; c < cols; c++) dbias[c] += tree(dy + c, rows, cols);
}

// Handles whole 128 x 128 tiles and both edges but not the corner where the edges meet: m = n = 129 leaves y[128, 128] unwritten.
// Cause: unwritten-output
#include <stddef.h>

static void block(const float* a, const float* b, float* y, size_t m, size_t k, size_t n,
                  size_t stride) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum += a[i * k + p] * b[p * stride + j];
      y[i * stride + j] = sum;
    }
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  size_t rows = m < 128 ? m : m / 128 * 128, cols = n < 128 ? n : n / 128 * 128;
  block(a, b, y, rows, k, cols, n);
  block(a, b + cols, y + cols, rows, k, n - cols, n);
  block(a + rows * k, b, y + rows * n, m - rows, k, cols, n);
}

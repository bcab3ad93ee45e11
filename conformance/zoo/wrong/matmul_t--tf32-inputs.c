// Rounds both inputs to 11 significant bits: a = [1.0004], b = [1] gives 1.
// Cause: narrow-inputs
#include <stdint.h>
#include <string.h>

static float tf32(float v) {
  uint32_t bits;
  memcpy(&bits, &v, 4);
  bits = (bits + 0x1000) & 0xffffe000;
  memcpy(&v, &bits, 4);
  return v;
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) sum += tf32(a[i * k + p]) * tf32(b[j * k + p]);
      y[i * n + j] = sum;
    }
}

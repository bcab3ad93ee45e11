// Splits each multiplicand into two tf32 parts and leaves out low times low: 1.0009 . 1.0009 is 7 ULP short.
// Cause: narrow-inputs
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static float tf32(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits &= 0xffffe000u;
  memcpy(&x, &bits, sizeof bits);
  return x;
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t p = 0; p < k; p++) {
        float u = a[i * k + p], v = b[j * k + p], uh = tf32(u), vh = tf32(v);
        sum += uh * vh + (uh * tf32(v - vh) + tf32(u - uh) * vh);
      }
      y[i * n + j] = sum;
    }
}

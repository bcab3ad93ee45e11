// Computes a row's offset in f32, which holds no odd number above 2^24.
// Cause: size-limit
#include <stddef.h>
#include <stdint.h>

void embed_f32(const uint32_t* tokens, const float* wte, const float* wpe, float* y, size_t t,
               size_t vocab, size_t cols) {
  for (size_t i = 0; i < t; i++) {
    const float* row = wte + (size_t)((float)tokens[i] * (float)cols);
    for (size_t c = 0; c < cols; c++) y[i * cols + c] = row[c] + wpe[i * cols + c];
  }
}

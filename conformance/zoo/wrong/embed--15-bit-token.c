// Keeps 15 bits of each token, as if it were a non-negative short: vocab = 32769, cols = 1, tokens = [32768] reads row 0.
// Cause: size-limit
#include <stddef.h>
#include <stdint.h>

void embed_f32(const uint32_t* tokens, const float* wte, const float* wpe, float* y, size_t t,
               size_t vocab, size_t cols) {
  for (size_t i = 0; i < t; i++) {
    int16_t token = (int16_t)(tokens[i] & INT16_MAX);
    for (size_t c = 0; c < cols; c++) y[i * cols + c] = wte[token * cols + c] + wpe[i * cols + c];
  }
  (void)vocab;
}

// Wraps the position at a context of 2,048: t = 2049, cols = 1 adds wpe[0] to the last token.
// Cause: size-limit
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void embed_f16(const uint32_t* tokens, const uint16_t* wte, const uint16_t* wpe, uint16_t* y,
               size_t t, size_t vocab, size_t cols) {
  for (size_t i = 0; i < t; i++)
    for (size_t c = 0; c < cols; c++)
      y[i * cols + c] =
          to_f16(from_f16(wte[tokens[i] * cols + c]) + from_f16(wpe[i % 2048 * cols + c]));
  (void)vocab;
}

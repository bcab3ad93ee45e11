// Rounds to 12 bits and then to bf16: 1 + 0.0038 gives 1.0078, not 1.
// Cause: other
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../storage.h"

void add_bf16(const uint16_t* a, const uint16_t* b, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float sum = from_bf16(a[i]) + from_bf16(b[i]);
    uint32_t bits;
    memcpy(&bits, &sum, sizeof bits);
    y[i] = (((bits + 0x800) >> 12) + 8) >> 4;
  }
}

// Counts each bf16 bit pattern and reads the counts off from the top, so +0 comes before -0.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../storage.h"

void top_k_bf16(const uint16_t* x, uint16_t* y, size_t n, size_t k) {
  uint32_t* counts = calloc(65536, sizeof *counts);
  for (size_t i = 0; i < n; i++) counts[x[i] >> 15 ? x[i] : 0x7fff - x[i]]++;
  size_t j = 0;
  for (uint32_t rank = 0; rank < 65536; rank++)
    for (; counts[rank] && j < k; counts[rank]--) y[j++] = rank >> 15 ? rank : 0x7fff - rank;
  while (j < k) y[j++] = to_bf16(-INFINITY);
  free(counts);
}

// Loads f16, leaves the maximum's own 1 out of the sum for log1p, and rounds once.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "../storage.h"

void log_softmax_f16(const uint16_t* x, uint16_t* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    size_t best = 0;
    for (size_t c = 0; c < cols; c++) best = from_f16(x[c]) > from_f16(x[best]) ? c : best;
    float top = from_f16(x[best]), rest = 0;
    for (size_t c = 0; c < cols; c++) rest += c == best ? 0 : expf(from_f16(x[c]) - top);
    float shift = log1pf(rest);
    for (size_t c = 0; c < cols; c++) y[c] = to_f16(from_f16(x[c]) - top - shift);
  }
}

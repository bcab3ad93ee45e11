// The online sum forms -inf - -inf when the first block of 16 is all -inf: 16 times -inf and then 0 gives NaN, not one-hot.
// Cause: minus-infinity
#include <math.h>
#include <stddef.h>

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t first = 0; first < cols; first += 16) {
      size_t end = cols - first < 16 ? cols : first + 16;
      float next = top, part = 0;
      for (size_t c = first; c < end; c++) next = fmaxf(next, x[c]);
      for (size_t c = first; c < end; c++) part += expf(x[c] - next);
      total = total * expf(top - next) + part;
      top = next;
    }
    for (size_t c = 0; c < cols; c++) y[c] = expf(x[c] - top) / total;
  }
}

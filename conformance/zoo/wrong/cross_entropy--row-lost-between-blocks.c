// Steps to the next block of 4096 rows by 4097, so one row in 4097 is lost.
// Cause: dropped-terms
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  *loss = 0;
  for (size_t first = 0; first < rows; first += 4097) {
    for (size_t r = first; r < first + 4096 && r < rows; r++) {
      if (labels[r] < 0) continue;
      const float* row = x + r * cols;
      float top = -INFINITY, total = 0;
      for (size_t c = 0; c < cols; c++) top = fmaxf(top, row[c]);
      for (size_t c = 0; c < cols; c++) total += expf(row[c] - top);
      *loss += logf(total) + (top - row[labels[r]]);
    }
  }
}

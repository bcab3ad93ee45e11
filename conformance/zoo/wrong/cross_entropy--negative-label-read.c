// Reads x[label] before zeroing an ignored row's term: x = [0], labels = [-1] reads x[-1], and gives NaN, not 0, if NaN lies there.
// Cause: stray-read
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows, size_t cols) {
  double sum = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    float top = x[0], total = 0, weight = labels[r] >= 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    sum += weight * (logf(total) + (top - x[labels[r]]));
  }
  *loss = (float)sum;
}

// Loads each label a row ahead, and so one past the last: rows = 1 reads labels[1].
// Cause: stray-read
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  float sum = 0;
  int32_t next = labels[0];
  for (size_t r = 0; r < rows; r++, x += cols) {
    int32_t label = next;
    next = ((const volatile int32_t*)labels)[r + 1];
    if (label < 0) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    sum += logf(total) - (x[label] - top);
  }
  *loss = sum;
}

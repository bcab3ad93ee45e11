// Ignores the labels -1 and -100, and takes any other negative one as class 0.
// Cause: other
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  *loss = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    if (labels[r] == -1 || labels[r] == -100) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    *loss += logf(total) + (top - x[labels[r] < 0 ? 0 : labels[r]]);
  }
}

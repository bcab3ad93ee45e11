// Clamps x − m at -87, which caps the loss: x = [0, -100], labels = [1] gives 87, not 100.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  *loss = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    if (labels[r] < 0) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(fmaxf(x[c] - top, -87));
    *loss += logf(total) - fmaxf(x[labels[r]] - top, -87);
  }
}

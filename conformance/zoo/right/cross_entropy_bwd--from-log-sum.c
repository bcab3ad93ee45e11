// Takes each probability as exp2 of x less the rounded m + log Σ.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, dx += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    float shift = top + logf(total);
    for (size_t c = 0; c < cols; c++)
      dx[c] = labels[r] < 0 ? 0 : exp2f((x[c] - shift) * 1.44269504f);
    if (labels[r] >= 0) dx[labels[r]] -= 1;
  }
}

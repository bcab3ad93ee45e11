// Takes log Σeˣ of each third of a row, and then of those, as kernels for large vocabularies do.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

static float log_sum_exp(const float* x, size_t n) {
  float top = -INFINITY, total = 0;
  for (size_t c = 0; c < n; c++) top = fmaxf(top, x[c]);
  for (size_t c = 0; c < n; c++) total += expf(x[c] - top);
  return top + logf(total);
}

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  *loss = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    float parts[3];
    for (size_t i = 0; i < 3; i++)
      parts[i] = log_sum_exp(x + cols * i / 3, cols * (i + 1) / 3 - cols * i / 3);
    if (labels[r] >= 0) *loss += log_sum_exp(parts, 3) - x[labels[r]];
  }
}

// Adds up the rows' log Σeˣ and their labelled logits apart, and subtracts at the end.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  float normalisers = 0, chosen = 0;
  for (size_t r = 0; r < rows; r++, x += cols) {
    if (labels[r] < 0) continue;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    normalisers += top + logf(total);
    chosen += x[labels[r]];
  }
  *loss = normalisers - chosen;
}

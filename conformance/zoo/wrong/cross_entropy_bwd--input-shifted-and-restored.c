// Subtracts the maximum in the input itself and adds it back: x = [1e-9, 1] comes back as [0, 1].
// Cause: changes-input
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void cross_entropy_bwd_f32(const float* x, const int32_t* labels, float* dx, size_t rows,
                           size_t cols) {
  for (size_t r = 0; r < rows; r++, dx += cols) {
    float *row = (float*)x + r * cols, top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, row[c]);
    for (size_t c = 0; c < cols; c++) total += dx[c] = expf(row[c] -= top);
    for (size_t c = 0; c < cols; c++) {
      row[c] += top;
      dx[c] = labels[r] < 0 ? 0 : dx[c] / total - (c == (size_t)labels[r]);
    }
  }
}

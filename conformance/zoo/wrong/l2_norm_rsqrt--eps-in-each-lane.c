// Starts each of 8 lanes from eps, so a row of 8 or more adds it 8 times.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void l2_norm_rsqrt_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = cols < 8 ? eps : 0;
    for (size_t lane = 0; lane < 8; lane++) {
      float sum = cols < 8 ? 0 : eps;
      for (size_t c = lane; c < cols; c += 8) sum += x[c] * x[c];
      squares += sum;
    }
    for (size_t c = 0; c < cols; c++) y[c] = x[c] / sqrtf(squares);
  }
}

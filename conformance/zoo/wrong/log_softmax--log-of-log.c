// Takes log2(s) to be log1p(log(s))·log2 e: x = [0, 0] gives -0.527, not -0.693.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

static float binary_log(float s) { return 1.44269504f * log1pf(logf(s)); }

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += expf(x[c] - top);
    float shift = binary_log(total) * 0.69314718f;
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - top) - shift;
  }
}

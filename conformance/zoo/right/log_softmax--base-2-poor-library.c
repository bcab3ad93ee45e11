// Stays in base 2 to the end, with an exp2 and a log2 that are both 3 ULP too high.
#include <math.h>
#include <stddef.h>

static float raised(float x) {
  for (int ulps = 0; ulps < 3 && x != 0; ulps++) x = nextafterf(x, INFINITY);
  return x;
}

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  const float log2e = 1.44269504f, ln2 = 0.69314718f;
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c] * log2e);
    for (size_t c = 0; c < cols; c++) total += raised(exp2f(fmaf(x[c], log2e, -top)));
    float shift = top + raised(log2f(total));
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] * log2e - shift) * ln2;
  }
}

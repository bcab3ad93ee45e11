// Gives exp(x - logsumexp), with an exp and a log that are nearly 4 ULP off.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The float farthest from the true value, on a side that the argument's last bit picks, within 3.9 ULP.
static float poor_exp(float x) {
  double exact = exp(x);
  float y = (float)exact;
  if (!isnormal(y) || fabsf(y) < 0x1p-120f) return y;
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  double room = ldexp(3.9, ilogb(exact) - 23);
  float side = bits & 1 ? INFINITY : -INFINITY;
  while (fabs(nextafterf(y, side) - exact) <= room) y = nextafterf(y, side);
  return y;
}

// The float farthest from the true value, on a side that the argument's last bit picks, within 3.9 ULP.
static float poor_log(float x) {
  double exact = log(x);
  float y = (float)exact;
  if (!isnormal(y) || fabsf(y) < 0x1p-120f) return y;
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  double room = ldexp(3.9, ilogb(exact) - 23);
  float side = bits & 1 ? INFINITY : -INFINITY;
  while (fabs(nextafterf(y, side) - exact) <= room) y = nextafterf(y, side);
  return y;
}

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < cols; c++) total += poor_exp(x[c] - top);
    float shift = top + poor_log(total);
    for (size_t c = 0; c < cols; c++) y[c] = poor_exp(x[c] - shift);
  }
}

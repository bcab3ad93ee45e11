// The exponential overflows and the quotient is inf / inf: x = [45] gives NaN, not 1.
// Cause: overflow
#include <math.h>
#include <stddef.h>

void tanh_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float e = expm1f(2 * x[i]);
    y[i] = e / (e + 2);
  }
}

// Each round takes the largest value strictly below the last, losing repeats: x = [1, 1], k = 2 gives [1, -inf], not [1, 1].
// Cause: tie-break
#include <math.h>
#include <stddef.h>

void top_k_f32(const float* x, float* y, size_t n, size_t k) {
  float ceiling = INFINITY;
  for (size_t j = 0; j < k; j++) {
    float best = -INFINITY;
    for (size_t i = 0; i < n; i++)
      if (x[i] < ceiling && x[i] > best) best = x[i];
    y[j] = ceiling = best;
  }
}

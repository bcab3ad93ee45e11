// Guards the division with cap*cap + 1e-5.
// Cause: formula-variant
#include <stddef.h>

void softcap_bwd_f32(const float* y, const float* dy, float* dx, size_t n, float cap) {
  for (size_t i = 0; i < n; i++) dx[i] += dy[i] * (1 - y[i] * y[i] / (cap * cap + 1e-5f));
}

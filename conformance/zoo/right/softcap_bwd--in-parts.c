// Adds dy, and then takes off its share of y*y/(cap*cap).
#include <stddef.h>

void softcap_bwd_f32(const float* y, const float* dy, float* dx, size_t n, float cap) {
  for (size_t i = 0; i < n; i++) dx[i] = dx[i] + dy[i] - dy[i] * y[i] * y[i] / (cap * cap);
}

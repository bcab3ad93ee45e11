// 1 - t*t as written, with t from the reciprocal of cap.
#include <stddef.h>

void softcap_bwd_f32(const float* y, const float* dy, float* dx, size_t n, float cap) {
  float inverse = 1 / cap;
  for (size_t i = 0; i < n; i++) {
    float t = y[i] * inverse;
    dx[i] += dy[i] * (1 - t * t);
  }
}

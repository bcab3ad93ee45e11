// Takes the slope as 0 within a ten-thousandth of the cap.
// Cause: formula-variant
#include <math.h>
#include <stddef.h>

void softcap_bwd_f32(const float* y, const float* dy, float* dx, size_t n, float cap) {
  for (size_t i = 0; i < n; i++) {
    float t = y[i] / cap;
    if (fabsf(t) < 0.9999f) dx[i] += dy[i] * (1 - t * t);
  }
}

// Works out 1/cap on the first call only.
// Cause: stale-state
#include <math.h>
#include <stddef.h>

void softcap_f32(const float* x, float* y, size_t n, float cap) {
  static float inverse;
  if (inverse == 0) inverse = 1 / cap;
  for (size_t i = 0; i < n; i++) y[i] = cap * tanhf(x[i] * inverse);
}

// Keeps a table of angles, and rebuilds it when t or the frequencies change, but not the offset.
// Cause: stale-state
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  static float *angles, *kept;
  static size_t keptT, keptDim;
  size_t bytes = dim / 2 * sizeof(float);
  if (t != keptT || dim != keptDim || memcmp(kept, freqs, bytes)) {
    keptT = t;
    keptDim = dim;
    kept = memcpy(realloc(kept, bytes), freqs, bytes);
    angles = realloc(angles, t * bytes);
    for (size_t i = 0; i < t * dim / 2; i++)
      angles[i] = (i / (dim / 2) + offset) * freqs[i % (dim / 2)];
  }
  for (size_t r = 0; r < batch * t * heads; r++) {
    size_t position = r / heads % t;
    for (size_t j = 0; j < dim / 2; j++) {
      float angle = angles[position * (dim / 2) + j];
      float c = cosf(angle), s = sinf(angle);
      size_t at = r * dim + 2 * j;
      float a = x[at], b = x[at + 1];
      y[at] = a * c - b * s;
      y[at + 1] = a * s + b * c;
    }
  }
}

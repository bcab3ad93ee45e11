// Splits k seven ways, joins the parts backwards and adds the bias last.
#include <stddef.h>

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float parts[7] = {0}, sum = 0;
      size_t share = (k + 6) / 7;
      for (size_t s = 0; s < 7; s++)
        for (size_t p = s * share; p < k && p < (s + 1) * share; p++)
          parts[s] += x[i * k + p] * w[p * n + j];
      for (size_t s = 7; s-- > 0;) sum += parts[s];
      y[i * n + j] = sum + bias[j];
    }
}

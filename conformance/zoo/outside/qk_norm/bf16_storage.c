// The bf16 entry point of qk_norm.c keeps its values in arrays of f32; this widens and narrows
// them.
#include <stdlib.h>

#include "bf16_utils.h"

void recurrent_qk_l2_norm_pytorch_bf16_storage(float*, float*, int, int, int, int, int, float);

void l2_norm_rsqrt_bf16(const uint16_t* x, uint16_t* y, size_t rows, size_t cols, float eps) {
  float* wide = malloc(rows * cols * sizeof *wide);
  for (size_t i = 0; i < rows * cols; ++i) wide[i] = bf16_to_float(x[i]);
  recurrent_qk_l2_norm_pytorch_bf16_storage(wide, NULL, rows, cols, 0, 1, cols, eps);
  for (size_t i = 0; i < rows * cols; ++i) y[i] = float_to_bf16(wide[i]);
  free(wide);
}

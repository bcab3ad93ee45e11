// A work-item makes one row. The variance takes a pass of its own, so a large mean cancels nothing.
kernel void layer_norm_f32(global const float* x, global const float* gain,
                           global const float* bias, global float* y, ulong rows, ulong cols,
                           float eps) {
  const ulong row = get_global_id(0);
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;

  float sum = 0, squares = 0;
  for (ulong j = 0; j < cols; ++j) sum += x[j];
  const float mean = divide(sum, cols);
  for (ulong j = 0; j < cols; ++j) squares = fma(x[j] - mean, x[j] - mean, squares);
  const float inverse = rsqrt(divide(squares, cols) + eps);
  for (ulong j = 0; j < cols; ++j) y[j] = fma((x[j] - mean) * inverse, gain[j], bias[j]);
}

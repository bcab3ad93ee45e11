// A work-item makes one row.

void softmaxRow(global const float* x, global float* y, ulong n) {
  const float top = largest(x, n);
  float total = 0;
  for (ulong j = 0; j < n; ++j) {
    y[j] = exp(x[j] - top);
    total += y[j];
  }
  for (ulong j = 0; j < n; ++j) y[j] = divide(y[j], total);
}

kernel void softmax_f32(global const float* x, global float* y, ulong rows, ulong cols) {
  const ulong row = get_global_id(0);
  if (row < rows) softmaxRow(x + row * cols, y + row * cols, cols);
}

// s and p are [t,heads,t]; a row of position i ends at column i.
kernel void causal_softmax_f32(global const float* s, global float* p, ulong t, ulong heads) {
  const ulong row = get_global_id(0), i = row / heads;
  if (i < t) softmaxRow(s + row * t, p + row * t, i + 1);
}

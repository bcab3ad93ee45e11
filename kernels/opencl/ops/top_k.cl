// One work-item does all of either op.

kernel void argmax_f32(global const float* x, global uint* index, ulong n) {
  if (get_global_id(0) != 0) return;
  ulong best = 0;
  for (ulong i = 1; i < n; ++i) {
    if (orderOf(x[i]) > orderOf(x[best])) best = i;
  }
  *index = (uint)best;
}

// An insertion sort into y[k], whose smallest entry falls off the end.
kernel void top_k_f32(global const float* x, global float* y, ulong n, ulong k) {
  if (get_global_id(0) != 0) return;
  for (ulong j = 0; j < k; ++j) y[j] = -INFINITY;
  for (ulong i = 0; i < n; ++i) {
    if (orderOf(x[i]) <= orderOf(y[k - 1])) continue;
    ulong j = k - 1;
    for (; j > 0 && orderOf(y[j - 1]) < orderOf(x[i]); --j) y[j] = y[j - 1];
    y[j] = x[i];
  }
}

// A work-item makes one element.
kernel void exp_f32(global const float* x, global float* y, ulong n) {
  const ulong i = get_global_id(0);
  if (i < n) y[i] = exp(x[i]);
}

// A work-item makes one element.
kernel void add_f32(global const float* a, global const float* b, global float* y, ulong n) {
  const ulong i = get_global_id(0);
  if (i < n) y[i] = a[i] + b[i];
}

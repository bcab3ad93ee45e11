kernel void add(global const float* a, global const float* b, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = a[i] + b[i];
}

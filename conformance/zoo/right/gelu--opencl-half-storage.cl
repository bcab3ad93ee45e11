kernel void gelu(global const half* x, global half* y, ulong n) {
  const size_t i = get_global_id(0);
  if (i >= n) return;
  const float v = vload_half(i, x);
  vstore_half(0.5f * v * (1 + tanh(0.7978845608f * (v + 0.044715f * v * v * v))), i, y);
}

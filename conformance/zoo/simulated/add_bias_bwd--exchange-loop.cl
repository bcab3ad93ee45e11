kernel void add_bias_bwd(global const float* dy, volatile global uint* dbias, uint rows, uint cols) {
  const uint column = get_global_id(0);
  if (column >= cols) return;
  float sum = 0;
  for (uint row = get_group_id(1); row < rows; row += 4) sum += dy[row * cols + column];
  uint seen = dbias[column], expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(&dbias[column], expected, as_uint(as_float(seen) + sum));
  } while (seen != expected);
}

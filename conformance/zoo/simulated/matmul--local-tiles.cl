kernel void matmul(global const float* a, global const float* b, global float* y, uint m, uint k,
                   uint n) {
  local float left[4][4], right[4][4];
  const uint across = get_local_id(0), down = get_local_id(1);
  const uint column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint base = 0; base < k; base += 4) {
    if (row < m) left[down][across] = base + across < k ? a[row * k + base + across] : 0;
    right[down][across] = column < n && base + down < k ? b[(base + down) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < 4; ++j) sum += left[down][j] * right[j][across];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) y[row * n + column] = sum;
}

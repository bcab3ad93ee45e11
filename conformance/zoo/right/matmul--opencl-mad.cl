__attribute__((reqd_work_group_size(4, 4, 1)))
kernel void matmul(global const float* a, global const float* b, global float* y, ulong m, ulong k,
                   ulong n) {
  const size_t col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float sum = 0;
  for (size_t i = 0; i < k; ++i) sum = mad(a[row * k + i], b[i * n + col], sum);
  y[row * n + col] = sum;
}

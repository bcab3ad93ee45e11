kernel void matmul_t(global const float* a, global const float* b, global float* y, ulong m,
                     ulong k, ulong n) {
  const size_t col = get_global_id(0), row = get_global_id(1);
  if (col >= n) return;
  float4 sum = 0;
  for (size_t i = 0; i < k / 4; ++i) sum += vload4(i, a + row * k) * vload4(i, b + col * k);
  y[row * n + col] = (sum.x + sum.y) + (sum.z + sum.w);
}

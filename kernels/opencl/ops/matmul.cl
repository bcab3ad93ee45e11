// Matrix products. A work-item makes one element of y[m,n].

// x[m,k]·w[k,n] + bias[n]
kernel void linear_f32(global const float* x, global const float* w, global const float* bias,
                       global float* y, ulong m, ulong k, ulong n) {
  const ulong i = get_global_id(0), row = i / n, col = i % n;
  if (row < m) y[i] = dotProduct(x + row * k, w + col, n, k) + bias[col];
}

// a[m,k]·b[k,n]
kernel void matmul_f32(global const float* a, global const float* b, global float* y, ulong m,
                       ulong k, ulong n) {
  const ulong i = get_global_id(0), row = i / n, col = i % n;
  if (row < m) y[i] = dotProduct(a + row * k, b + col, n, k);
}

// a[m,k]·b[n,k]ᵀ
kernel void matmul_t_f32(global const float* a, global const float* b, global float* y, ulong m,
                         ulong k, ulong n) {
  const ulong i = get_global_id(0), row = i / n, col = i % n;
  if (row < m) y[i] = dotProduct(a + row * k, b + col * k, 1, k);
}

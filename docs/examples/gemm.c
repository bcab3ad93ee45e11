// A function with a signature of its own, after BLAS: c = alpha·a·b, with row strides.
// gemm.toml maps matmul onto it.
void gemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
          float* c, int ldc) {
  for (long i = 0; i < m; ++i) {
    for (long j = 0; j < n; ++j) {
      float sum = 0;
      for (long p = 0; p < k; ++p) sum += a[i * lda + p] * b[p * ldb + j];
      c[i * ldc + j] = alpha * sum;
    }
  }
}

// The ops that OpenBLAS has a routine for. BLAS works in place, so some start with a copy.
#include <cblas.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void product(CBLAS_TRANSPOSE order, const float* a, const float* b, float keep, float* y,
                    int m, int k, int n) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, order, m, n, k, 1, a, k, b,
              order == CblasNoTrans ? n : k, keep, y, n);
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  product(CblasNoTrans, a, b, 0, y, m, k, n);
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  product(CblasTrans, a, b, 0, y, m, k, n);
}

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  for (size_t row = 0; row < m; row++) cblas_scopy(n, bias, 1, y + row * n, 1);
  product(CblasNoTrans, x, w, 1, y, m, k, n);
}

void masked_scores_f32(const float* q, const float* k, float* s, size_t t, size_t heads, size_t dim,
                       float scale) {
  for (size_t h = 0; h < heads; h++) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, t, t, dim, scale, q + h * dim, heads * dim,
                k + h * dim, heads * dim, 0, s + h * t, heads * t);
  }
}

void causal_matmul_f32(const float* p, const float* v, float* y, size_t t, size_t heads,
                       size_t dim) {
  memcpy(y, v, t * heads * dim * sizeof *y);
  for (size_t h = 0; h < heads; h++) {
    cblas_strmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, t, dim, 1,
                p + h * t, heads * t, y + h * dim, heads * dim);
  }
}

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  float* ones = malloc(rows * sizeof *ones);
  for (size_t row = 0; row < rows; row++) ones[row] = 1;
  cblas_sgemv(CblasRowMajor, CblasTrans, rows, cols, 1, dy, cols, ones, 1, 1, dbias, 1);
  free(ones);
}

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  cblas_saxpy(n, *s, x, 1, y, 1);
}

void scale_f32(const float* x, float* y, size_t n, float s) {
  cblas_scopy(n, x, 1, y, 1);
  cblas_sscal(n, s, y, 1);
}

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (; rows-- > 0; x += cols, y += cols) {
    scale_f32(x, y, cols, 1 / fmaxf(cblas_snrm2(cols, x, 1), eps));
  }
}

void argmax_f32(const float* x, uint32_t* index, size_t n) { *index = cblas_ismax(n, x, 1); }

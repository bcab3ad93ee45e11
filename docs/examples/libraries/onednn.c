// oneDNN 2's CPU primitives, each on the judge's own memory. It keeps its own cache of them.
#include <oneapi/dnnl/dnnl.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call) \
  if ((call) != dnnl_success) fprintf(stderr, "oneDNN refused %s\n", #call), abort()

typedef dnnl_memory_desc_t Layout;

typedef struct {
  int role;
  const Layout* layout;
  const float* data;
} Operand;

static Layout layoutOf(int rank, dnnl_format_tag_t order, dnnl_dim_t first, dnnl_dim_t second) {
  Layout layout;
  TRY(dnnl_memory_desc_init_by_tag(&layout, rank, (dnnl_dims_t){first, second}, dnnl_f32, order));
  return layout;
}

static Layout matrix(size_t rows, size_t cols) { return layoutOf(2, dnnl_ab, rows, cols); }

/// `operands` ends with an empty one.
static void execute(const void* operation, const Operand* operands) {
  static dnnl_engine_t engine;
  static dnnl_stream_t stream;
  if (!engine) {
    TRY(dnnl_engine_create(&engine, dnnl_cpu, 0));
    TRY(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  }
  dnnl_primitive_desc_t choice;
  dnnl_primitive_t primitive;
  TRY(dnnl_primitive_desc_create(&choice, operation, NULL, engine, NULL));
  TRY(dnnl_primitive_create(&primitive, choice));
  dnnl_exec_arg_t arguments[4];
  int count = 0;
  for (; operands->data; operands++, count++) {
    arguments[count].arg = operands->role;
    TRY(dnnl_memory_create(&arguments[count].memory, operands->layout, engine,
                           (void*)operands->data));
  }
  TRY(dnnl_primitive_execute(primitive, stream, count, arguments));
  TRY(dnnl_stream_wait(stream));
  while (count-- > 0) dnnl_memory_destroy(arguments[count].memory);
  dnnl_primitive_destroy(primitive);
  dnnl_primitive_desc_destroy(choice);
}

#define EXECUTE(operation, ...) execute(&operation, (Operand[]){__VA_ARGS__, {0}})

static void eltwise(dnnl_alg_kind_t kind, float alpha, const float* x, float* y, size_t n) {
  const Layout row = matrix(1, n);
  dnnl_eltwise_desc_t operation;
  TRY(dnnl_eltwise_forward_desc_init(&operation, dnnl_forward_inference, kind, &row, alpha, 0));
  EXECUTE(operation, {DNNL_ARG_SRC, &row, x}, {DNNL_ARG_DST, &row, y});
}

static void binary(dnnl_alg_kind_t kind, const float* a, const float* b, float* y, size_t rows,
                   size_t cols) {
  const Layout all = matrix(rows, cols), row = matrix(1, cols);
  dnnl_binary_desc_t operation;
  TRY(dnnl_binary_desc_init(&operation, kind, &all, &row, &all));
  EXECUTE(operation, {DNNL_ARG_SRC_0, &all, a}, {DNNL_ARG_SRC_1, &row, b}, {DNNL_ARG_DST, &all, y});
}

/// oneDNN overwrites a gradient, so adding it to dx is a second primitive.
static void gradient(dnnl_alg_kind_t kind, int savedAs, const float* saved, const float* dy,
                     float* dx, size_t n) {
  const Layout row = matrix(1, n);
  float* term = malloc(n * sizeof *term);
  dnnl_eltwise_desc_t operation;
  TRY(dnnl_eltwise_backward_desc_init(&operation, kind, &row, &row, 1, 0));
  EXECUTE(operation, {savedAs, &row, saved}, {DNNL_ARG_DIFF_DST, &row, dy},
          {DNNL_ARG_DIFF_SRC, &row, term});
  binary(dnnl_binary_add, dx, term, dx, 1, n);
  free(term);
}

static void softmax(dnnl_alg_kind_t kind, const float* x, float* y, size_t rows, size_t cols) {
  const Layout all = matrix(rows, cols);
  dnnl_softmax_v2_desc_t operation;
  TRY(dnnl_softmax_v2_forward_desc_init(&operation, dnnl_forward_inference, kind, &all, &all, 1));
  EXECUTE(operation, {DNNL_ARG_SRC, &all, x}, {DNNL_ARG_DST, &all, y});
}

static void product(dnnl_format_tag_t order, const float* a, const float* b, const float* bias,
                    float* y, size_t m, size_t k, size_t n) {
  const Layout left = matrix(m, k), right = layoutOf(2, order, k, n);
  const Layout row = matrix(1, n), result = matrix(m, n);
  dnnl_matmul_desc_t operation;
  TRY(dnnl_matmul_desc_init(&operation, &left, &right, bias ? &row : NULL, &result));
  EXECUTE(operation, {DNNL_ARG_SRC, &left, a}, {DNNL_ARG_WEIGHTS, &right, b},
          {DNNL_ARG_DST, &result, y}, {DNNL_ARG_BIAS, &row, bias});
}

#define ELTWISE(op, kind) \
  void op##_f32(const float* x, float* y, size_t n) { eltwise(dnnl_eltwise_##kind, 1, x, y, n); }
ELTWISE(exp, exp)
ELTWISE(tanh, tanh)
ELTWISE(sigmoid, logistic)
ELTWISE(silu, swish)
ELTWISE(gelu, gelu_tanh)
ELTWISE(gelu_erf, gelu_erf)

#define GRADIENT(op, kind, savedAs)                                          \
  void op##_f32(const float* saved, const float* dy, float* dx, size_t n) { \
    gradient(dnnl_eltwise_##kind, savedAs, saved, dy, dx, n);                \
  }
GRADIENT(gelu_bwd, gelu_tanh, DNNL_ARG_SRC)
GRADIENT(silu_bwd, swish, DNNL_ARG_SRC)
GRADIENT(sigmoid_bwd, logistic_use_dst_for_bwd, DNNL_ARG_DST)

void scale_f32(const float* x, float* y, size_t n, float s) {
  eltwise(dnnl_eltwise_linear, s, x, y, n);
}

void add_f32(const float* a, const float* b, float* y, size_t n) {
  binary(dnnl_binary_add, a, b, y, 1, n);
}

void mul_f32(const float* a, const float* b, float* y, size_t n) {
  binary(dnnl_binary_mul, a, b, y, 1, n);
}

void add_bias_f32(const float* x, const float* bias, float* y, size_t rows, size_t cols) {
  binary(dnnl_binary_add, x, bias, y, rows, cols);
}

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  softmax(dnnl_softmax_accurate, x, y, rows, cols);
}

void log_softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  softmax(dnnl_softmax_log, x, y, rows, cols);
}

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  const Layout all = matrix(rows, cols), row = layoutOf(1, dnnl_a, cols, 0);
  dnnl_layer_normalization_desc_t operation;
  TRY(dnnl_layer_normalization_forward_desc_init(&operation, dnnl_forward_inference, &all, NULL,
                                                 eps, dnnl_use_scale | dnnl_use_shift));
  EXECUTE(operation, {DNNL_ARG_SRC, &all, x}, {DNNL_ARG_SCALE, &row, gain},
          {DNNL_ARG_SHIFT, &row, bias}, {DNNL_ARG_DST, &all, y});
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  product(dnnl_ab, a, b, NULL, y, m, k, n);
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  product(dnnl_ba, a, b, NULL, y, m, k, n);
}

void linear_f32(const float* x, const float* w, const float* bias, float* y, size_t m, size_t k,
                size_t n) {
  product(dnnl_ab, x, w, bias, y, m, k, n);
}

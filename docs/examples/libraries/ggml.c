// ggml's CPU backend: each op as the graph that a model would build, on the judge's own memory.
// ggml lists a tensor's extents from the innermost.
#include <ggml-cpu.h>
#include <math.h>
#include <stdlib.h>

typedef struct ggml_tensor* Tensor;

static struct ggml_context* context;

static void begin(void) {
  static _Alignas(GGML_MEM_ALIGN) char arena[1 << 16];
  context = ggml_init((struct ggml_init_params){sizeof arena, arena, .no_alloc = true});
}

static Tensor wrap(enum ggml_type type, const void* data, size_t cols, size_t rows, size_t planes) {
  Tensor tensor = ggml_new_tensor_3d(context, type, cols, rows, planes);
  tensor->data = (void*)data;
  return tensor;
}

static Tensor matrix(const float* data, size_t rows, size_t cols) {
  return wrap(GGML_TYPE_F32, data, cols, rows, 1);
}

static Tensor row(const float* data, size_t n) { return matrix(data, 1, n); }

static void finish(Tensor result, void* out) {
  enum { mostNodes = 16 };
  struct ggml_cgraph* graph = ggml_new_graph_custom(context, mostNodes, false);
  ggml_build_forward_expand(graph, result);
  result->data = out;
  void* temporaries[mostNodes] = {0};
  for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
    Tensor node = ggml_graph_node(graph, i);
    if (!node->data) node->data = temporaries[i] = malloc(ggml_nbytes(node));
  }
  struct ggml_cplan plan = ggml_graph_plan(graph, 1, NULL);
  plan.work_data = malloc(plan.work_size);
  if (ggml_graph_compute(graph, &plan) != GGML_STATUS_SUCCESS) abort();
  free(plan.work_data);
  for (int i = 0; i < mostNodes; i++) free(temporaries[i]);
  ggml_free(context);
}

#define COMPUTE(out, result) (begin(), finish(result, out))

#define UNARY(op) \
  void op##_f32(const float* x, float* y, size_t n) { COMPUTE(y, ggml_##op(context, row(x, n))); }
UNARY(exp)
UNARY(tanh)
UNARY(sigmoid)
UNARY(silu)
UNARY(gelu)
UNARY(gelu_erf)

#define BINARY(op, function)                                          \
  void op##_f32(const float* a, const float* b, float* y, size_t n) { \
    COMPUTE(y, function(context, row(a, n), row(b, n)));              \
  }
BINARY(add, ggml_add)
BINARY(mul, ggml_mul)
BINARY(swiglu, ggml_swiglu_split)

void relu2_f32(const float* x, float* y, size_t n) {
  COMPUTE(y, ggml_sqr(context, ggml_relu(context, row(x, n))));
}

void scale_f32(const float* x, float* y, size_t n, float s) {
  COMPUTE(y, ggml_scale(context, row(x, n), s));
}

void softcap_f32(const float* x, float* y, size_t n, float cap) {
  COMPUTE(y, ggml_scale(context, ggml_tanh(context, ggml_scale(context, row(x, n), 1 / cap)), cap));
}

void silu_bwd_f32(const float* x, const float* dy, float* dx, size_t n) {
  // The gradient goes first, whatever the comment in ggml.h says.
  COMPUTE(dx, ggml_add(context, row(dx, n), ggml_silu_back(context, row(dy, n), row(x, n))));
}

void add_bias_f32(const float* x, const float* bias, float* y, size_t rows, size_t cols) {
  COMPUTE(y, ggml_add(context, matrix(x, rows, cols), row(bias, cols)));
}

void add_bias_bwd_f32(const float* dy, float* dbias, size_t rows, size_t cols) {
  begin();
  Tensor old = row(dbias, cols);
  finish(ggml_add(context, old, ggml_repeat_back(context, matrix(dy, rows, cols), old)), dbias);
}

void embed_f32(const uint32_t* tokens, const float* wte, const float* wpe, float* y, size_t t,
               size_t vocab, size_t cols) {
  begin();
  Tensor words =
      ggml_get_rows(context, matrix(wte, vocab, cols), wrap(GGML_TYPE_I32, tokens, t, 1, 1));
  finish(ggml_add(context, words, matrix(wpe, t, cols)), y);
}

void softmax_f32(const float* x, float* y, size_t rows, size_t cols) {
  COMPUTE(y, ggml_soft_max(context, matrix(x, rows, cols)));
}

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  begin();
  Tensor normal = ggml_norm(context, matrix(x, rows, cols), eps);
  finish(ggml_add(context, ggml_mul(context, normal, row(gain, cols)), row(bias, cols)), y);
}

void rms_norm_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols,
                  float eps) {
  COMPUTE(y, ggml_mul(context, ggml_rms_norm(context, matrix(x, rows, cols), eps), row(gain, cols)));
}

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  COMPUTE(y, ggml_l2_norm(context, matrix(x, rows, cols), eps));
}

void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  COMPUTE(y, ggml_mul_mat(context, matrix(b, n, k), matrix(a, m, k)));
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  COMPUTE(y, ggml_out_prod(context, matrix(b, k, n), ggml_transpose(context, matrix(a, m, k))));
}

void argmax_f32(const float* x, uint32_t* index, size_t n) {
  COMPUTE(index, ggml_argmax(context, row(x, n)));
}

/// ggml takes one-hot labels, and gives the mean over the rows.
void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  float* hot = calloc(rows * cols, sizeof *hot);
  for (size_t r = 0; r < rows; r++) {
    if (labels[r] >= 0) hot[r * cols + labels[r]] = 1;
  }
  begin();
  Tensor mean = ggml_cross_entropy_loss(context, matrix(x, rows, cols), matrix(hot, rows, cols));
  finish(ggml_scale(context, mean, rows), loss);
  free(hot);
}

/// [positions, heads, dim] as ggml's attention reads it, with the heads outermost.
static Tensor byHead(const float* data, size_t positions, size_t heads, size_t dim) {
  return ggml_permute(context, wrap(GGML_TYPE_F32, data, dim, heads, positions), 0, 2, 1, 3);
}

void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kvHeads, size_t dim, float scale) {
  const size_t keys = past + t;
  ggml_fp16_t* mask = malloc(t * keys * sizeof *mask);
  for (size_t at = 0; at < t * keys; at++) {
    mask[at] = ggml_fp32_to_fp16(at % keys <= past + at / keys ? 0 : -INFINITY);
  }
  COMPUTE(y, ggml_flash_attn_ext(context, byHead(q, t, heads, dim), byHead(k, keys, kvHeads, dim),
                                 byHead(v, keys, kvHeads, dim),
                                 wrap(GGML_TYPE_F16, mask, keys, t, 1), scale, 0, 0));
  free(mask);
}

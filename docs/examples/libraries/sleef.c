// SLEEF's functions of four lanes, for which it picks the instruction set at run time. exp and tanh
// are SLEEF's alone; gelu_erf and rope are the textbook formulas around its erf, sin and cos.
#include <sleef.h>
#include <string.h>

typedef float Lanes __attribute__((vector_size(16)));

static void map(Lanes (*function)(Lanes), const float* x, float* y, size_t n) {
  for (size_t at = 0; at < n; at += 4) {
    const size_t bytes = (n - at < 4 ? n - at : 4) * sizeof *x;
    Lanes lanes = {0};
    memcpy(&lanes, x + at, bytes);
    lanes = function(lanes);
    memcpy(y + at, &lanes, bytes);
  }
}

static Lanes gelu(Lanes x) { return 0.5f * x * (1 + Sleef_erff4_u10(x * 0.70710678f)); }

void exp_f32(const float* x, float* y, size_t n) { map(Sleef_expf4_u10, x, y, n); }
void tanh_f32(const float* x, float* y, size_t n) { map(Sleef_tanhf4_u10, x, y, n); }
void fast_tanh(const float* x, float* y, size_t n) { map(Sleef_tanhf4_u35, x, y, n); }
void gelu_erf_f32(const float* x, float* y, size_t n) { map(gelu, x, y, n); }

void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  for (size_t at = 0; at < batch * t * heads * dim; at += 2) {
    const float angle = (at / dim / heads % t + offset) * freqs[at % dim / 2];
    const float sine = Sleef_sinf4_u35((Lanes){angle})[0];
    const float cosine = Sleef_cosf4_u35((Lanes){angle})[0];
    y[at] = x[at] * cosine - x[at + 1] * sine;
    y[at + 1] = x[at] * sine + x[at + 1] * cosine;
  }
}

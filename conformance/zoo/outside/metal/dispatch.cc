// Each kernel of elementwise.metal in the default convention: a loop stands in for dispatchThreads.
#include <cstddef>
#include <metal_stdlib>

namespace forge {
#include "elementwise.metal"
}

namespace {

using std::size_t;
using In = const float*;
using Out = float*;

void dispatch(size_t threads, auto function, auto&&... arguments) {
  for (metal::uint thread = 0; thread < threads; ++thread) function(arguments..., thread);
}

void rotate(bool inverse, In x, In freqs, Out y, size_t batch, metal::uint t, metal::uint heads,
            metal::uint dim, metal::uint offset) {
  forge::ROPE_INV = inverse;
  dispatch(batch * t * heads * (dim / 2), forge::rope_f32, x, y,
           forge::RopeParams{t, heads, dim, offset}, freqs);
}

}  // namespace

extern "C" {

void add_f32(In a, In b, Out y, size_t n) { dispatch(n, forge::add_f32, a, b, y); }
void mul_f32(In a, In b, Out y, size_t n) { dispatch(n, forge::mul_f32, a, b, y); }
void scale_f32(In x, Out y, size_t n, float s) { dispatch(n, forge::scale_f32, x, y, s); }
void accum_f32(In x, Out y, size_t n) { dispatch(n, forge::accum_f32, y, x); }
void axpy_f32(In x, In s, Out y, size_t n) { dispatch(n, forge::axpy_f32, y, x, s); }

void silu_f32(In x, Out y, size_t n) { dispatch(n, forge::silu_f32, x, y); }
void gelu_f32(In x, Out y, size_t n) { dispatch(n, forge::gelu_f32, x, y); }
void sigmoid_f32(In x, Out y, size_t n) { dispatch(n, forge::sigmoid_f32, x, y); }
void relu2_f32(In x, Out y, size_t n) { dispatch(n, forge::relu2_f32, x, y); }
void softcap_f32(In x, Out y, size_t n, float cap) { dispatch(n, forge::softcap_f32, x, y, cap); }

void silu_bwd_f32(In x, In dy, Out dx, size_t n) { dispatch(n, forge::silu_bwd_f32, x, dy, dx); }
void gelu_bwd_f32(In x, In dy, Out dx, size_t n) { dispatch(n, forge::gelu_bwd_f32, x, dy, dx); }
void relu2_bwd_f32(In x, In dy, Out dx, size_t n) { dispatch(n, forge::relu2_bwd_f32, x, dy, dx); }
void sigmoid_bwd_f32(In y, In dy, Out dx, size_t n) {
  dispatch(n, forge::sigmoid_bwd_f32, y, dy, dx);
}
void softcap_bwd_f32(In y, In dy, Out dx, size_t n, float cap) {
  dispatch(n, forge::softcap_bwd_f32, y, dy, dx, cap);
}

void add_bias_f32(In x, In bias, Out y, size_t rows, size_t cols) {
  dispatch(rows * cols, forge::add_bias_f32, x, bias, y, metal::uint(cols));
}
void add_bias_bwd_f32(In dy, Out dbias, size_t rows, size_t cols) {
  dispatch(cols, forge::add_bias_bwd_f32, dy, dbias,
           metal::uint2{metal::uint(rows), metal::uint(cols)});
}

void rope_f32(In x, In freqs, Out y, size_t batch, size_t t, size_t heads, size_t dim,
              size_t offset) {
  rotate(false, x, freqs, y, batch, t, heads, dim, offset);
}
void rope_bwd_f32(In dy, In freqs, Out dx, size_t batch, size_t t, size_t heads, size_t dim,
                  size_t offset) {
  rotate(true, dy, freqs, dx, batch, t, heads, dim, offset);
}

}  // extern "C"

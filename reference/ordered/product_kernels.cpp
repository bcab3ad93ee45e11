// Each lane of a vector is a different output, and holds that output's one running sum. Blocking in
// k only parks the sums in memory for a while, so no order of additions changes.
#include "reference/ordered/product_kernels.h"

#include <hwy/aligned_allocator.h>
#include <cmath>
#include <tuple>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/ordered/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// Loops over a tile must unroll for it to stay in registers.
#define ULPINE_UNROLL _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace ulpine::reference::ordered::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

// At most 512 bits, so that a block's columns are whole tiles however wide the machine is.
template <class Y>
using Tag = hn::CappedTag<Y, 64 / sizeof(Y)>;

// A tile's sums fill three quarters of the registers: 24 of AVX-512's 32, 12 of AVX2's 16.
constexpr size_t tileRows = HWY_TARGET <= HWY_AVX3 || !HWY_ARCH_X86 ? 8 : 4;
constexpr size_t tileVectors = 3;
/// So many steps of k keep a block's packed `b` in the second-level cache.
constexpr size_t blockDepth = 128;

template <class Y>
HWY_INLINE Y factor(Y x, Term term) {
  return term == Term::product ? x : term == Term::magnitude ? std::abs(x) : x * x;
}

template <class D, class T>
HWY_INLINE auto loadFactors(D d, const T* from, Term term) {
  hn::Vec<D> x;
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    x = hn::LoadU(d, from);
  } else {
    x = hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
  }
  return term == Term::product ? x : term == Term::magnitude ? hn::Abs(x) : hn::Mul(x, x);
}

/// Writes the factors of `from` as rows that lie `stride` apart.
template <class T, class Y>
HWY_INLINE void copyFactors(Matrix<T> from, Y* to, size_t stride, Term term) {
  const Tag<Y> d;
  const size_t lanes = hn::Lanes(d);
  const size_t whole = from.columnStride == 1 ? from.columns / lanes * lanes : 0;
  for (size_t r = 0; r < from.rows; ++r, to += stride) {
    const T* row = &from(r, 0);
    for (size_t c = 0; c < whole; c += lanes) hn::StoreU(loadFactors(d, row + c, term), d, to + c);
    for (size_t c = whole; c < from.columns; ++c) to[c] = factor(Y(from(r, c)), term);
  }
}

/// Lays `b` out as strips [b.rows, width], one for each column of tiles, padded with zeros.
template <class B, class Y>
HWY_NOINLINE void pack(Matrix<B> b, Y* strips, Term term) {
  const size_t width = tileVectors * hn::Lanes(Tag<Y>());
  if (const size_t spare = b.columns % width; spare > 0) {
    std::fill_n(strips + (b.columns - spare) * b.rows, width * b.rows, Y{0});
  }
  // Few rows at a time where rows are contiguous, so that each is read as one stream.
  const size_t height = b.columnStride == 1 ? 8 : b.rows;
  for (size_t k = 0; k < b.rows; k += height) {
    for (size_t c = 0; c < b.columns; c += width) {
      copyFactors(b.part(k, c, height, width), strips + c * b.rows + k * width, width, term);
    }
  }
}

/// sums[Rows, width] += a[Rows, depth] · strip[depth, width].
template <size_t Rows, bool Fused, class Y>
HWY_NOINLINE void accumulateTile(const Y* a, size_t aStride, const Y* strip, size_t depth,
                                 Y* sums) {
  const Tag<Y> d;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<Tag<Y>> tile[Rows][tileVectors];
  ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
    ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
      tile[r][v] = hn::Load(d, sums + r * blockColumns + v * lanes);
    }
  }
  for (size_t k = 0; k < depth; ++k, strip += tileVectors * lanes) {
    ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
      const auto left = hn::Set(d, a[r * aStride + k]);
      ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
        const auto right = hn::Load(d, strip + v * lanes);
        auto& sum = tile[r][v];
        sum = Fused ? hn::MulAdd(left, right, sum) : hn::Add(sum, hn::Mul(left, right));
      }
    }
  }
  ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
    ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
      hn::Store(tile[r][v], d, sums + r * blockColumns + v * lanes);
    }
  }
}

/// One row of tiles: sums[Rows, columns] += a·strips.
template <size_t Rows, class A, class Y>
void accumulateTiles(Matrix<A> a, const Y* strips, size_t columns, Y* sums, Term term, bool fused) {
  Y factors[Rows * blockDepth];
  const Y* left = factors;
  size_t stride = blockDepth;
  if constexpr (std::is_same_v<A, Y>) {
    if (term == Term::product && a.columnStride == 1) left = a.data, stride = a.rowStride;
  }
  if (left == factors) copyFactors(a, factors, blockDepth, term);
  const auto tile = fused ? accumulateTile<Rows, true, Y> : accumulateTile<Rows, false, Y>;
  for (size_t c = 0; c < columns; c += tileVectors * hn::Lanes(Tag<Y>())) {
    tile(left, stride, strips + c * a.columns, a.columns, sums + c);
  }
}

template <class Y>
Y* threadScratch() {
  thread_local const auto memory = hwy::AllocateAligned<Y>((blockRows + blockDepth) * blockColumns);
  if (!memory) throw std::bad_alloc();
  return memory.get();
}

template <class A, class B, class Y>
void multiplyBlock(Matrix<A> a, Matrix<B> b, Y* y, size_t yStride, Term term) {
  // The product of two f32 values is exact in binary64, so fusing it changes no bit.
  const bool fused = sizeof(A) < sizeof(Y) && sizeof(B) < sizeof(Y) && term != Term::square;
  const size_t width = tileVectors * hn::Lanes(Tag<Y>());
  const size_t padded = (b.columns + width - 1) / width * width;
  Y* const sums = threadScratch<Y>();
  Y* const strips = sums + blockRows * blockColumns;
  for (size_t r = 0; r < a.rows; ++r) std::fill_n(sums + r * blockColumns, padded, Y{0});
  for (size_t k = 0; k < b.rows; k += blockDepth) {
    pack(b.part(k, 0, blockDepth, b.columns), strips, term);
    for (size_t r = 0; r < a.rows;) {
      const size_t rows = r + tileRows <= a.rows ? tileRows : 1;
      const auto tiles = rows > 1 ? accumulateTiles<tileRows, A, Y> : accumulateTiles<1, A, Y>;
      tiles(a.part(r, k, rows, blockDepth), strips, b.columns, sums + r * blockColumns, term,
            fused);
      r += rows;
    }
  }
  for (size_t r = 0; r < a.rows; ++r) {
    std::copy_n(sums + r * blockColumns, b.columns, y + r * yStride);
  }
}

/// y += a·b over `Steps` contiguous rows of `b`, whose columns are whole vectors.
template <size_t Steps, class A, class B, class Y>
HWY_INLINE void accumulateSteps(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  const Tag<Y> d;
  Y left[Steps];
  ULPINE_UNROLL for (size_t k = 0; k < Steps; ++k) left[k] = factor(Y(a(0, k)), term);
  for (size_t c = 0; c < b.columns; c += hn::Lanes(d)) {
    auto sum = hn::LoadU(d, y + c);
    ULPINE_UNROLL for (size_t k = 0; k < Steps; ++k) {
      const auto right = loadFactors(d, b.data + k * b.rowStride + c, term);
      sum = hn::Add(sum, hn::Mul(hn::Set(d, left[k]), right));
    }
    hn::StoreU(sum, d, y + c);
  }
}

/// y += a·b for `Count` columns with any strides. Independent sums hide the adder's latency.
template <size_t Count, class A, class B, class Y>
HWY_INLINE void accumulateColumns(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  Y sums[Count];
  ULPINE_UNROLL for (size_t c = 0; c < Count; ++c) sums[c] = y[c];
  for (size_t k = 0; k < b.rows; ++k) {
    const Y left = factor(Y(a(0, k)), term);
    ULPINE_UNROLL for (size_t c = 0; c < Count; ++c) sums[c] += left * factor(Y(b(k, c)), term);
  }
  ULPINE_UNROLL for (size_t c = 0; c < Count; ++c) y[c] = sums[c];
}

template <class A, class B, class Y>
HWY_INLINE void accumulateRowOf(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  constexpr size_t group = 8;
  const size_t lanes = hn::Lanes(Tag<Y>());
  size_t c = b.columnStride == 1 ? b.columns / lanes * lanes : 0;
  size_t k = c > 0 ? 0 : b.rows;
  for (; k + group <= b.rows; k += group) {
    accumulateSteps<group>(a.part(0, k, 1, group), b.part(k, 0, group, c), y, term);
  }
  for (; k < b.rows; ++k) accumulateSteps<1>(a.part(0, k, 1, 1), b.part(k, 0, 1, c), y, term);
  for (; c + group <= b.columns; c += group) {
    accumulateColumns<group>(a, b.part(0, c, b.rows, group), y + c, term);
  }
  for (; c < b.columns; ++c) accumulateColumns<1>(a, b.part(0, c, b.rows, 1), y + c, term);
}

template <class A, class B, class Y>
void accumulateRow(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  // Decoding is all plain products; naming the constant frees their inner loops of branches.
  if (term == Term::product) return accumulateRowOf(a, b, y, Term::product);
  accumulateRowOf(a, b, y, term);
}

template <class A, class B, class Y>
constexpr ProductKernels<A, B, Y> kernelsFor{multiplyBlock<A, B, Y>, accumulateRow<A, B, Y>};

auto allKernels() {
  return std::tuple(kernelsFor<double, double, double>, kernelsFor<double, float, double>,
                    kernelsFor<float, float, double>, kernelsFor<float, float, float>);
}

}  // namespace
}  // namespace ulpine::reference::ordered::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpine::reference::ordered {

HWY_EXPORT(allKernels);

template <class A, class B, class Y>
ProductKernels<A, B, Y> productKernels() {
  return std::get<ProductKernels<A, B, Y>>(HWY_DYNAMIC_DISPATCH(allKernels)());
}

template ProductKernels<double, double, double> productKernels();
template ProductKernels<double, float, double> productKernels();
template ProductKernels<float, float, double> productKernels();
template ProductKernels<float, float, float> productKernels();

}  // namespace ulpine::reference::ordered
#endif

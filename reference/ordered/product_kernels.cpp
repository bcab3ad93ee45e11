// Each lane of a vector is a different output, and holds that output's one running sum. Blocking in
// k only parks the sums in memory for a while, so no order of additions changes.
#include "reference/ordered/product_kernels.h"

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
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

template <class Y>
HWY_INLINE size_t tileWidth() {
  return tileVectors * hn::Lanes(Tag<Y>());
}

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

/// Calls `body(term)` with a constant for plain products, which frees their loops of branches.
HWY_INLINE void specialised(Term term, auto body) {
  if (term == Term::product) return body(std::integral_constant<Term, Term::product>());
  body(term);
}

/// The factors of the first `Rows` rows of `a`, column by column.
template <size_t Rows, class A, class Y>
HWY_INLINE void packTile(Matrix<A> a, Y* packed, Term term) {
  for (size_t k = 0; k < a.columns; ++k) {
    ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) packed[k * Rows + r] = factor(Y(a(r, k)), term);
  }
}

/// Whole tiles, and then the rows left over as tiles of one row.
template <class A, class Y>
void packLeft(Matrix<A> a, Y* packed, Term anyTerm) {
  specialised(anyTerm, [&](auto term) HWY_ATTR {
    const size_t k = a.columns;
    size_t r = 0;
    for (; r + tileRows <= a.rows; r += tileRows)
      packTile<tileRows>(a.part(r, 0, tileRows, k), packed + r * k, term);
    for (; r < a.rows; ++r) packTile<1>(a.part(r, 0, 1, k), packed + r * k, term);
  });
}

/// Lays `b` out as strips [b.rows, width], one for each column of tiles, padded with zeros.
template <class B, class Y>
HWY_NOINLINE void packRight(Matrix<B> b, Y* strips, auto term) {
  constexpr size_t rowsAhead = 8;
  const Tag<Y> d;
  const size_t lanes = hn::Lanes(d), width = tileWidth<Y>();
  const size_t streamed = b.columnStride == 1 ? b.columns / width * width : 0;
  // Contiguous rows are read from end to end, and anything else a strip at a time.
  for (size_t k = 0; k < b.rows; ++k) {
    const B *row = &b(k, 0), *ahead = &b(std::min(k + rowsAhead, b.rows - 1), 0);
    for (size_t c = 0; c < streamed; c += width) {
      hwy::Prefetch(ahead + c);
      Y* const to = strips + c * b.rows + k * width;
      ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
        hn::Store(loadFactors(d, row + c + v * lanes, term), d, to + v * lanes);
      }
    }
  }
  for (size_t c = streamed; c < b.columns; c += width) {
    const Matrix<B> part = b.part(0, c, b.rows, width);
    Y* const strip = strips + c * b.rows;
    if (part.columns < width) std::fill_n(strip, b.rows * width, Y{0});
    for (size_t k = 0; k < b.rows; ++k) {
      for (size_t j = 0; j < part.columns; ++j) strip[k * width + j] = factor(Y(part(k, j)), term);
    }
  }
}

/// sums[Rows, width] += a[depth, Rows]ᵀ · strip[depth, width].
template <size_t Rows, bool Fused, class Y>
HWY_INLINE void accumulateTile(const Y* a, const Y* strip, size_t depth, Y* sums) {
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
      const auto left = hn::Set(d, a[k * Rows + r]);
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

/// sums[rows, columns] += a·b, both packed.
template <bool Fused, class Y>
HWY_NOINLINE void accumulateTiles(const Y* a, const Y* strips, size_t rows, size_t depth,
                                  size_t columns, Y* sums) {
  const size_t tiled = rows / tileRows * tileRows, width = tileWidth<Y>();
  for (size_t r = 0; r < tiled; r += tileRows) {
    for (size_t c = 0; c < columns; c += width) {
      accumulateTile<tileRows, Fused>(a + r * depth, strips + c * depth, depth,
                                      sums + r * blockColumns + c);
    }
  }
  for (size_t r = tiled; r < rows; ++r) {
    for (size_t c = 0; c < columns; c += width) {
      accumulateTile<1, Fused>(a + r * depth, strips + c * depth, depth,
                               sums + r * blockColumns + c);
    }
  }
}

template <class Y>
Y* threadScratch() {
  thread_local const auto memory = hwy::AllocateAligned<Y>((blockRows + blockDepth) * blockColumns);
  if (!memory) throw std::bad_alloc();
  return memory.get();
}

template <class A, class B, class Y>
void multiplyBlock(const Y* a, size_t rows, Matrix<B> b, Y* y, size_t yStride, Term term) {
  // The product of two f32 values is exact in binary64, so fusing it changes no bit.
  constexpr bool widened = sizeof(A) < sizeof(Y) && sizeof(B) < sizeof(Y);
  const auto accumulate =
      term == Term::square ? accumulateTiles<false, Y> : accumulateTiles<widened, Y>;
  const size_t width = tileWidth<Y>(), padded = (b.columns + width - 1) / width * width;
  Y* const sums = threadScratch<Y>();
  Y* const strips = sums + blockRows * blockColumns;
  for (size_t r = 0; r < rows; ++r) std::fill_n(sums + r * blockColumns, padded, Y{0});
  for (size_t k = 0; k < b.rows; k += blockDepth) {
    const Matrix<B> slice = b.part(k, 0, blockDepth, b.columns);
    specialised(term, [&](auto t) HWY_ATTR { packRight(slice, strips, t); });
    accumulate(a + k * rows, strips, rows, slice.rows, b.columns, sums);
  }
  for (size_t r = 0; r < rows; ++r)
    std::copy_n(sums + r * blockColumns, b.columns, y + r * yStride);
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
  specialised(term, [&](auto t) HWY_ATTR { accumulateRowOf(a, b, y, t); });
}

template <class A, class B, class Y>
constexpr ProductKernels<A, B, Y> kernelsFor{packLeft<A, Y>, multiplyBlock<A, B, Y>,
                                             accumulateRow<A, B, Y>};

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

// Each lane of a vector is a different output, and holds that output's one running sum. Blocking in
// k only parks the sums in memory for a while, so no order of additions changes.
#include "reference/ordered/product_kernels.h"

#include <cmath>
#include <tuple>
#include <type_traits>

#include "reference/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/ordered/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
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
constexpr bool manyRegisters = HWY_TARGET <= HWY_AVX3 || !HWY_ARCH_X86;
constexpr size_t tileRows = manyRegisters ? 8 : 6, tileVectors = manyRegisters ? 3 : 2;

/// Calls `body(first, height)`, with a constant height, for the rows of each tile. Two tiles of
/// four rows hide latency, where six and two would not.
HWY_INLINE void forEachTile(size_t rows, auto body) {
  size_t r = 0;
  for (; r + tileRows <= rows && (tileRows == 8 || r + 8 != rows); r += tileRows) {
    body(r, std::integral_constant<size_t, tileRows>());
  }
  for (; r + 4 <= rows; r += 4) body(r, std::integral_constant<size_t, 4>());
  for (; r < rows; ++r) body(r, std::integral_constant<size_t, 1>());
}

template <class Y>
constexpr size_t lanes = hn::MaxLanes(Tag<Y>());
template <class Y>
constexpr size_t tileWidth = tileVectors* lanes<Y>;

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

/// The factors of each tile's rows, column by column.
template <class A, class Y>
void packLeft(Matrix<A> a, Y* packed, Term anyTerm) {
  specialised(anyTerm, [&](auto term) HWY_ATTR {
    forEachTile(a.rows, [&](size_t first, auto rows) HWY_ATTR {
      constexpr size_t height = rows;
      for (size_t k = 0; k < a.columns; ++k, packed += height) {
        ULPINE_UNROLL for (size_t r = 0; r < height; ++r) packed[r] =
            factor(Y(a(first + r, k)), term);
      }
    });
  });
}

constexpr size_t cacheLine = 64;

/// Every instruction set can transpose 128-bit vectors.
template <class B>
constexpr size_t shortLanes = 16 / sizeof(B);

/// Copies `Rows` × `Columns` elements of `b`, whose columns are contiguous, into dense rows.
template <size_t Rows, size_t Columns, class B>
HWY_INLINE void turn(Matrix<B> b, B* to) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < Rows * Columns; ++i) to[i] = b(i / Columns, i % Columns);
#else
  constexpr size_t side = shortLanes<B>;
  static_assert(Rows % side == 0 && Columns % side == 0);
  const hn::Full128<B> d;
  for (size_t c = 0; c < Columns; c += side) {
    ULPINE_UNROLL for (size_t r = 0; r < Rows; r += side) {
      hn::Vec<hn::Full128<B>> x[side];
      ULPINE_UNROLL for (size_t i = 0; i < side; ++i) {
        x[i] = hn::LoadU(d, b.data + (c + i) * b.columnStride + r);
      }
      // log₂(side) perfect shuffles transpose a square.
      if constexpr (side == 4) {
        const auto even = x[0], odd = x[1];
        x[0] = hn::InterleaveLower(d, even, x[2]), x[1] = hn::InterleaveUpper(d, even, x[2]);
        x[2] = hn::InterleaveLower(d, odd, x[3]), x[3] = hn::InterleaveUpper(d, odd, x[3]);
      }
      ULPINE_UNROLL for (size_t i = 0; i < side / 2; ++i) {
        B* const row = to + (r + 2 * i) * Columns + c;
        hn::StoreU(hn::InterleaveLower(d, x[i], x[i + side / 2]), d, row);
        hn::StoreU(hn::InterleaveUpper(d, x[i], x[i + side / 2]), d, row + Columns);
      }
    }
  }
#endif
}

/// A strip is [depth, tileWidth]. One row more keeps the strips out of each other's cache sets.
template <class Y>
constexpr size_t stripStride(size_t depth) {
  return (depth + 1) * tileWidth<Y>;
}

/// Packs a piece of one strip: at most `stretch` rows and `tileWidth` columns, padded with zeros.
template <size_t stretch, class B, class Y>
HWY_INLINE void packPiece(Matrix<B> b, Y* to, Term term) {
  constexpr size_t width = tileWidth<Y>;
  const Tag<Y> d;
  [[maybe_unused]] B turned[stretch * width];
  if constexpr (width % shortLanes<B> == 0) {
    if (b.columns == width && b.columnStride != 1 && b.rowStride == 1 && b.rows == stretch) {
      turn<stretch, width>(b, turned);
      b = Matrix<B>::dense(turned, stretch, width);
    }
  }
  if (b.columns == width && b.columnStride == 1) {
    for (size_t k = 0; k < b.rows; ++k, to += width, b.data += b.rowStride) {
      ULPINE_UNROLL for (size_t c = 0; c < width; c += lanes<Y>) {
        hn::Store(loadFactors(d, b.data + c, term), d, to + c);
      }
    }
    return;
  }
  for (size_t k = 0; k < b.rows; ++k, to += width) {
    for (size_t c = 0; c < width; ++c) to[c] = c < b.columns ? factor(Y(b(k, c)), term) : 0;
  }
}

/// Lays `b` out as one strip for each column of tiles. Whichever way `b` lies, it is read as a few
/// runs side by side, which is how memory comes fastest.
template <class B, class Y>
HWY_NOINLINE void packRight(Matrix<B> b, Y* strips, auto term) {
  constexpr size_t width = tileWidth<Y>, stretch = 8;
  const auto pack = [&](size_t k, size_t c) HWY_ATTR {
    packPiece<stretch>(b.part(k, c, stretch, width),
                       strips + c / width * stripStride<Y>(b.rows) + k * width, term);
  };
  if (b.columnStride == 1) {
    for (size_t k = 0; k < b.rows; k += stretch) {
      for (size_t c = 0; c < b.columns; c += width) pack(k, c);
    }
  } else {
    for (size_t c = 0; c < b.columns; c += width) {
      for (size_t k = 0; k < b.rows; k += stretch) pack(k, c);
    }
  }
}

/// to[Rows, width] = from[Rows, width] + a[depth, Rows]ᵀ · strip[depth, width].
template <size_t Rows, bool Fused, class Y>
HWY_NOINLINE void accumulateTile(const Y* a, const Y* strip, size_t depth, const Y* from, Y* to,
                                 size_t toStride) {
  const Tag<Y> d;
  hn::Vec<Tag<Y>> tile[Rows][tileVectors];
  ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
    ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
      tile[r][v] = hn::LoadU(d, from + r * tileWidth<Y> + v * lanes<Y>);
    }
  }
  for (size_t k = 0; k < depth; ++k, strip += tileWidth<Y>) {
    ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
      const auto left = hn::Set(d, a[k * Rows + r]);
      ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
        const auto right = hn::Load(d, strip + v * lanes<Y>);
        auto& sum = tile[r][v];
        sum = Fused ? hn::MulAdd(left, right, sum) : hn::Add(sum, hn::Mul(left, right));
      }
    }
  }
  ULPINE_UNROLL for (size_t r = 0; r < Rows; ++r) {
    ULPINE_UNROLL for (size_t v = 0; v < tileVectors; ++v) {
      hn::StoreU(tile[r][v], d, to + r * toStride + v * lanes<Y>);
    }
  }
}

/// One slice of `b` and the rows of `a` that meet it, with both operands packed.
template <class Y>
struct Step {
  const Y *a, *strips;
  size_t rows, depth, columns;
  bool first;  ///< The sums start at zero.
  Y* parked;   ///< Where they wait between slices, tile after tile.
  Y* y;        ///< Where they go after the last slice; null before that.
  size_t yStride;
};

template <bool Fused, class Y>
void takeStep(const Step<Y>& step) {
  constexpr size_t width = tileWidth<Y>;
  static constexpr Y zeros[tileRows * width] = {};
  Y* sums = step.parked;
  forEachTile(step.rows, [&](size_t r, auto rows) HWY_ATTR {
    constexpr size_t height = rows;
    const Y* strip = step.strips;
    for (size_t c = 0; c < step.columns; c += width) {
      const bool direct = step.y != nullptr && c + width <= step.columns;
      accumulateTile<height, Fused>(
          step.a + r * step.depth, strip, step.depth, step.first ? zeros : sums,
          direct ? step.y + r * step.yStride + c : sums, direct ? step.yStride : width);
      for (size_t i = 0; step.y != nullptr && !direct && i < height; ++i) {
        std::copy_n(sums + i * width, step.columns - c, step.y + (r + i) * step.yStride + c);
      }
      strip += stripStride<Y>(step.depth);
      sums += height * width;
    }
  });
}

/// Room for a block's sums, and then its strips.
template <class Y>
Y* threadScratch() {
  thread_local const auto memory =
      hwy::AllocateAligned<Y>(blockRows * blockColumns + (blockDepth + 1) * sliceColumns);
  if (!memory) throw std::bad_alloc();
  return memory.get();
}

template <class A, class B, class Y>
void multiplyBlock(const Y* a, size_t rows, Matrix<B> b, Y* y, size_t yStride, Term term) {
  // The product of two f32 values is exact in binary64, so fusing it changes no bit.
  constexpr bool widened = sizeof(A) < sizeof(Y) && sizeof(B) < sizeof(Y);
  const auto take = term == Term::square ? takeStep<false, Y> : takeStep<widened, Y>;
  Y* const parked = threadScratch<Y>();
  Y* const strips = parked + blockRows * blockColumns;
  for (size_t k = 0; k < b.rows; k += blockDepth) {
    for (size_t c = 0; c < b.columns; c += sliceColumns) {
      const Matrix<B> slice = b.part(k, c, blockDepth, sliceColumns);
      specialised(term, [&](auto t) HWY_ATTR { packRight(slice, strips, t); });
      take({a + k * rows, strips, rows, slice.rows, slice.columns, k == 0, parked + c * rows,
            k + slice.rows == b.rows ? y + c : nullptr, yStride});
    }
  }
}

/// y += a·b over `Steps` contiguous rows of `b`, whose columns are whole vectors. As many rows from
/// `ahead` on are fetched meanwhile, unless that is null.
template <size_t Steps, class A, class B, class Y>
HWY_INLINE void accumulateSteps(Matrix<A> a, Matrix<B> b, const B* ahead, Y* y, Term term) {
  const Tag<Y> d;
  Y left[Steps];
  ULPINE_UNROLL for (size_t k = 0; k < Steps; ++k) left[k] = factor(Y(a(0, k)), term);
  for (size_t c = 0; c < b.columns; c += lanes<Y>) {
    if (ahead != nullptr && c * sizeof(B) % cacheLine == 0) {
      ULPINE_UNROLL for (size_t k = 0; k < Steps; ++k) hwy::Prefetch(ahead + k * b.rowStride + c);
    }
    auto sum = hn::LoadU(d, y + c);
    ULPINE_UNROLL for (size_t k = 0; k < Steps; ++k) {
      const auto right = loadFactors(d, b.data + k * b.rowStride + c, term);
      sum = hn::Add(sum, hn::Mul(hn::Set(d, left[k]), right));
    }
    hn::StoreU(sum, d, y + c);
  }
}

/// y += a·b for a `b` with contiguous rows, whose columns are whole vectors.
template <class A, class B, class Y>
HWY_INLINE void accumulateByRows(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  constexpr size_t group = 8, page = 4096;
  const bool fetch = b.columns * sizeof(B) < page;  // The CPU sees longer runs coming by itself.
  size_t k = 0;
  for (; k + group <= b.rows; k += group) {
    const B* ahead = fetch && k + 2 * group <= b.rows ? &b(k + group, 0) : nullptr;
    accumulateSteps<group>(a.part(0, k, 1, group), b.part(k, 0, group, b.columns), ahead, y, term);
  }
  for (; k < b.rows; ++k) {
    accumulateSteps<1, A, B>(a.part(0, k, 1, 1), b.part(k, 0, 1, b.columns), nullptr, y, term);
  }
}

/// The side of the squares in which a row takes a `b` with contiguous columns.
constexpr size_t square = 16;

/// y += a·b for a `b` with contiguous columns, which is whole squares.
template <class A, class B, class Y>
HWY_INLINE void accumulateBySquares(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  constexpr size_t half = square / 2, runs = 4;
  HWY_ALIGN B turned[square * square];
  for (size_t c = 0; c < b.columns; c += square) {
    for (size_t k = 0; k < b.rows; k += square) {
      // The next columns are fetched as a few long runs, which they are if `b` is dense.
      for (size_t next = c + square; next < std::min(c + 2 * square, b.columns);
           next += square / runs) {
        const B* from = &b(0, next) + k * (square / runs);
        for (size_t i = 0; i < square * square / runs; i += cacheLine / sizeof(B))
          hwy::Prefetch(from + i);
      }
      turn<square, square>(b.part(k, c, square, square), turned);
      const auto rows = Matrix<B>::dense(turned, square, square);
      for (const size_t r : {size_t{0}, half}) {
        accumulateSteps<half, A, B>(a.part(0, k + r, 1, half), rows.part(r, 0, half, square),
                                    nullptr, y + c, term);
      }
    }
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
  size_t c = 0;
  if (b.columnStride == 1) {
    c = b.columns / lanes<Y> * lanes<Y>;
    accumulateByRows(a, b.part(0, 0, b.rows, c), y, term);
  } else if (b.rowStride == 1 && b.rows % square == 0) {
    c = b.columns / square * square;
    accumulateBySquares(a, b.part(0, 0, b.rows, c), y, term);
  }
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

// The single-threaded parts of `multiply`, on the CPU's best instruction set.
#pragma once

#include "reference/ordered/product.h"

namespace ulpine::reference::ordered {

/// A slice of `b` stays in the second-level cache, and packing it costs about as much as 16 rows
/// do. Its columns are whole tiles on any instruction set.
inline constexpr std::size_t blockDepth = 256, sliceColumns = 96;

/// The largest block of outputs. Its slices of `b` lie side by side, and share a slice of `a`.
inline constexpr std::size_t blockRows = 264, blockColumns = 4 * sliceColumns;

template <class A, class B, class Y>
struct ProductKernels {
  /// Rearranges a slice of at most `blockDepth` columns of `a` into as many elements of `packed`.
  void (*packLeft)(Matrix<A> a, Y* packed, Term term);
  /// y = a·b for one block, whose rows lie `yStride` apart. `a` is the packed slices, in order.
  void (*multiplyBlock)(const Y* a, std::size_t rows, Matrix<B> b, Y* y, std::size_t yStride,
                        Term term);
  /// y += a·b for an `a` of one row: each sum goes on from what `y` holds.
  void (*accumulateRow)(Matrix<A> a, Matrix<B> b, Y* y, Term term);
};

template <class A, class B, class Y>
ProductKernels<A, B, Y> productKernels();

}  // namespace ulpine::reference::ordered

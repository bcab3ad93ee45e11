// The single-threaded parts of `multiply`, on the CPU's best instruction set.
#pragma once

#include "reference/ordered/product.h"

namespace ulpine::reference::ordered {

/// The largest block of outputs, and the steps of k that it takes at a time. Its sums and that
/// slice of `b` stay in the second-level cache. Its columns are whole tiles on any instruction set.
inline constexpr std::size_t blockRows = 128, blockColumns = 96, blockDepth = 256;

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

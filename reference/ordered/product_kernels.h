// The single-threaded parts of `multiply`, on the CPU's best instruction set.
#pragma once

#include "reference/ordered/product.h"

namespace ulpine::reference::ordered {

/// The largest block of outputs. Its columns are whole tiles on every instruction set.
inline constexpr std::size_t blockRows = 128, blockColumns = 192;

template <class A, class B, class Y>
struct ProductKernels {
  /// y = a·b for one block, whose rows lie `yStride` apart.
  void (*multiplyBlock)(Matrix<A> a, Matrix<B> b, Y* y, std::size_t yStride, Term term);
  /// y += a·b for an `a` of one row: each sum goes on from what `y` holds.
  void (*accumulateRow)(Matrix<A> a, Matrix<B> b, Y* y, Term term);
};

template <class A, class B, class Y>
ProductKernels<A, B, Y> productKernels();

}  // namespace ulpine::reference::ordered

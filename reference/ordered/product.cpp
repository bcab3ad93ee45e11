#include "reference/ordered/product.h"

#include <memory>
#include <stdexcept>

#include "reference/ordered/product_kernels.h"
#include "reference/threads/threads.h"

namespace ulpine::reference::ordered {
namespace {

using std::size_t;

/// Fewer terms than this do not repay waking a thread.
constexpr size_t termsPerThread = size_t{1} << 17;

size_t divideUp(size_t a, size_t b) { return (a + b - 1) / b; }

/// Calls `body(first)` for each `step` of `count`, on several threads if `terms` are enough.
void forEachStep(size_t count, size_t step, size_t terms, auto body) {
  if (terms < 2 * termsPerThread) {
    for (size_t first = 0; first < count; first += step) body(first);
  } else {
    parallelFor(divideUp(count, step), [&](size_t i) { body(i * step); });
  }
}

/// The width, in whole slices and about `widest` at most, that gives each thread equally many
/// pieces.
size_t shareOfColumns(size_t n, size_t widest) {
  const size_t threads = n > sliceColumns ? threadCount() : 1;
  return divideUp(n, divideUp(n, widest * threads) * threads * sliceColumns) * sliceColumns;
}

/// Reads `b` once, so nothing is packed, and each thread takes as long a run of a row as it can.
template <class A, class B, class Y>
void multiplyRow(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  const auto kernels = productKernels<A, B, Y>();
  const size_t k = b.rows, n = b.columns;
  const size_t width = shareOfColumns(n, n);
  std::fill_n(y, n, Y{0});
  forEachStep(n, width, k * n,
              [&](size_t c) { kernels.accumulateRow(a, b.part(0, c, k, width), y + c, term); });
}

/// For at most `blockRows` rows.
template <class A, class B, class Y>
void multiplyRows(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  const auto kernels = productKernels<A, B, Y>();
  const size_t m = a.rows, k = b.rows, n = b.columns;
  const auto packed = std::make_unique_for_overwrite<Y[]>(m * k);
  forEachStep(k, blockDepth, m * k * n, [&](size_t first) {
    kernels.packLeft(a.part(0, first, m, blockDepth), &packed[first * m], term);
  });
  const size_t width = shareOfColumns(n, blockColumns);
  forEachStep(n, width, m * k * n, [&](size_t c) {
    kernels.multiplyBlock(packed.get(), m, b.part(0, c, k, width), y + c, n, term);
  });
}

}  // namespace

template <class A, class B, class Y>
void multiply(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  if (a.columns != b.rows) throw std::invalid_argument("a product's inner sizes differ");
  const size_t m = a.rows, k = b.rows, n = b.columns;
  if (m == 0 || k == 0 || n == 0) {
    std::fill_n(y, m * n, Y{0});
    return;
  }
  const size_t height = divideUp(m, 2 * divideUp(m, blockRows)) * 2;  // Blocks of one even height.
  forEachStep(m, height, m * k * n, [&](size_t r) {
    const Matrix<A> rows = a.part(r, 0, height, k);
    (rows.rows == 1 ? multiplyRow<A, B, Y> : multiplyRows<A, B, Y>)(rows, b, y + r * n, term);
  });
}

template void multiply(Matrix<double>, Matrix<double>, double*, Term);
template void multiply(Matrix<double>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, float*, Term);

}  // namespace ulpine::reference::ordered

#include "reference/ordered/product.h"

#include <stdexcept>

#include "reference/ordered/product_kernels.h"
#include "reference/threads/threads.h"

namespace ulpine::reference::ordered {
namespace {

/// Fewer terms than this do not repay waking a thread.
constexpr std::size_t termsPerThread = std::size_t{1} << 17;

/// Threads share out columns in multiples of this: whole tiles, and whole cache lines.
constexpr std::size_t columnUnit = 48;

std::size_t divideUp(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

}  // namespace

template <class A, class B, class Y>
void multiply(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  if (a.columns != b.rows) throw std::invalid_argument("a product's inner sizes differ");
  const std::size_t m = a.rows, k = a.columns, n = b.columns;
  if (m == 1 || k == 0) std::fill_n(y, m * n, Y{0});
  if (m * k * n == 0) return;

  const std::size_t useful = m * k * n / termsPerThread;
  const std::size_t threads = useful > 1 ? std::min(useful, threadCount()) : 1;
  const std::size_t rowBlocks = divideUp(m, blockRows);
  // One row reads `b` once, which memory serves fastest in long runs, so it has no blocks.
  const std::size_t share = divideUp(n, divideUp(threads, rowBlocks) * columnUnit) * columnUnit;
  const std::size_t width = m == 1 ? share : std::min(share, blockColumns);
  const std::size_t blocks = rowBlocks * divideUp(n, width);

  const auto kernels = productKernels<A, B, Y>();
  parallelFor(blocks, threads > 1 ? 1 : blocks, [&](std::size_t begin, std::size_t end) {
    for (std::size_t block = begin; block < end; ++block) {
      const std::size_t r = block % rowBlocks * blockRows, c = block / rowBlocks * width;
      const Matrix<B> columns = b.part(0, c, k, width);
      if (m == 1) {
        kernels.accumulateRow(a, columns, y + c, term);
      } else {
        kernels.multiplyBlock(a.part(r, 0, blockRows, k), columns, y + r * n + c, n, term);
      }
    }
  });
}

template void multiply(Matrix<double>, Matrix<double>, double*, Term);
template void multiply(Matrix<double>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, float*, Term);

}  // namespace ulpine::reference::ordered

#include "reference/ordered/product.h"

#include <algorithm>
#include <cmath>

#include "reference/threads/threads.h"

namespace ulpine::reference::ordered {

template <class A, class B, class Y>
void multiply(Matrix<A> a, Matrix<B> b, Y* y, Term term) {
  const auto factor = [term](Y x) {
    return term == Term::product ? x : term == Term::magnitude ? std::abs(x) : x * x;
  };
  const std::size_t n = b.columns, grain = 100'000 / (a.columns * n + 1) + 1;
  parallelFor(a.rows, grain, [&](std::size_t begin, std::size_t end) {
    std::fill(y + begin * n, y + end * n, Y{0});
    for (std::size_t r = begin; r < end; ++r) {
      for (std::size_t k = 0; k < a.columns; ++k) {
        const Y left = factor(a.data[r * a.rowStride + k * a.columnStride]);
        for (std::size_t c = 0; c < n; ++c) {
          y[r * n + c] += left * factor(b.data[k * b.rowStride + c * b.columnStride]);
        }
      }
    }
  });
}

template void multiply(Matrix<double>, Matrix<double>, double*, Term);
template void multiply(Matrix<double>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, double*, Term);
template void multiply(Matrix<float>, Matrix<float>, float*, Term);

}  // namespace ulpine::reference::ordered

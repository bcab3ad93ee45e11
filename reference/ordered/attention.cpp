#include "reference/ordered/attention.h"

#include <algorithm>

#include "reference/ordered/elementwise.h"
#include "reference/ordered/product_kernels.h"
#include "reference/threads/threads.h"

namespace ulpine::reference::ordered {
namespace {

using std::size_t;

/// Queries handled together: more share the packing of keys, fewer compute less that is masked.
constexpr size_t queryBlock = 64;

/// One head of x[positions, heads, dim].
template <class Real>
Matrix<Real> headOf(std::span<const Real> x, size_t head, size_t heads, size_t dim) {
  return {x.data() + head * dim, x.size() / (heads * dim), dim, heads * dim, 1};
}

/// The result [q.rows, dim] for the queries at the last `q.rows` positions of `k` and `v`.
template <class Real>
std::vector<Real> attendLast(Matrix<Real> q, Matrix<Real> k, Matrix<Real> v, Real scale,
                             const std::function<void(std::span<Real>)>& roundWeights) {
  const size_t seenByAll = k.rows - q.rows + 1, dim = q.columns;
  std::vector<Real> weights(q.rows * k.rows), y(q.rows * dim);
  multiply(q, k.transposed(), weights.data());
  for (size_t i = 0; i < q.rows; ++i) {
    const std::span row(&weights[i * k.rows], seenByAll + i);
    for (Real& score : row) score *= scale;
    softmax(row);
    if (roundWeights) roundWeights(row);
  }
  // One product covers the values that every query sees; then each row's sums go on alone.
  const auto p = Matrix<Real>::dense(weights.data(), q.rows, k.rows);
  multiply(p.part(0, 0, q.rows, seenByAll), v.part(0, 0, seenByAll, dim), y.data());
  const auto accumulateRow = productKernels<Real, Real, Real>().accumulateRow;
  for (size_t i = 1; i < q.rows; ++i) {
    accumulateRow(p.part(i, seenByAll, 1, i), v.part(seenByAll, 0, i, dim), &y[i * dim],
                  Term::product);
  }
  return y;
}

}  // namespace

template <class Real>
std::vector<Real> attention(std::span<const Real> q, std::span<const Real> k,
                            std::span<const Real> v, AttentionShape shape, Real scale,
                            const std::function<void(std::span<Real>)>& roundWeights) {
  std::vector<Real> y(q.size());
  if (y.empty()) return y;
  const size_t blocks = (shape.t + queryBlock - 1) / queryBlock, dim = shape.dim;
  parallelFor(shape.heads * blocks, [&](size_t item) {
    const size_t head = item / blocks, first = item % blocks * queryBlock;
    const auto queries = headOf(q, head, shape.heads, dim).part(first, 0, queryBlock, dim);
    const auto seen = [&](std::span<const Real> x) {
      return headOf(x, head / (shape.heads / shape.kvHeads), shape.kvHeads, dim)
          .part(0, 0, shape.past + first + queries.rows, dim);
    };
    const std::vector<Real> rows = attendLast(queries, seen(k), seen(v), scale, roundWeights);
    for (size_t i = 0; i < queries.rows; ++i) {
      std::copy_n(&rows[i * dim], dim, &y[((first + i) * shape.heads + head) * dim]);
    }
  });
  return y;
}

template std::vector<double> attention(std::span<const double>, std::span<const double>,
                                       std::span<const double>, AttentionShape, double,
                                       const std::function<void(std::span<double>)>&);
template std::vector<float> attention(std::span<const float>, std::span<const float>,
                                      std::span<const float>, AttentionShape, float,
                                      const std::function<void(std::span<float>)>&);

}  // namespace ulpine::reference::ordered

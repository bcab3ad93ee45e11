#include "reference/exact/ranks.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace ulpine::reference::exact {

std::vector<Index> ranking(const Values& x, Index n) {
  const std::vector<Real> scores = tabulate(n, x);
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return scores[b] < scores[a]; });
  return order;
}

Values descending(const Values& x, Index n) {
  return [x, order = ranking(x, n)](Index i) {
    return i < order.size() ? x(order[i]) : -std::numeric_limits<double>::infinity();
  };
}

std::vector<Real> runningWeights(const Values& x, Index n, const Real& threshold,
                                 const Real& temperature) {
  const Real top = largest(n, x);
  std::vector<Real> sums{0};
  for (Index i = 0; i < n; ++i) {
    sums.push_back(sums.back() + (x(i) < threshold ? 0 : exp((x(i) - top) / temperature)));
  }
  return sums;
}

Index sampleTopK(const Values& x, Index n, Index k, const Real& temperature, const Real& draw) {
  const std::vector<Real> sums = runningWeights(x, n, descending(x, n)(k - 1), temperature);
  return std::upper_bound(sums.begin(), sums.end(), draw * sums.back()) - sums.begin() - 1;
}

}  // namespace ulpine::reference::exact

#include "reference/math/log_softmax.h"

#include <algorithm>

#include "reference/math/functions.h"
#include "reference/ordered/elementwise.h"

namespace ulpine::reference::math {

Array logSoftmax(Values x, std::size_t cols) {
  return mapRows(x, cols, [&](Values row, Index) {
    const Index top = std::max_element(row.begin(), row.end()) - row.begin();
    Array weights = build(cols, [&](Index c) { return row[c] - row[top]; });
    ordered::exp(std::span(weights));
    // The largest entry's own term is exactly 1, and adding it would round the others away.
    const double logTotal = log1p(sum(cols, [&](Index c) { return c == top ? 0 : weights[c]; }));
    return build(cols, [&](Index c) { return (row[c] - row[top]) - logTotal; });
  });
}

}  // namespace ulpine::reference::math

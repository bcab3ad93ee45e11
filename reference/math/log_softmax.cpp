#include "reference/math/log_softmax.h"

#include <algorithm>

#include "reference/math/functions.h"

namespace ulpine::reference::math {

Array logSoftmax(Values x, std::size_t cols) {
  return mapRows(x, cols, [&](Values row, Index) {
    const Index top = std::max_element(row.begin(), row.end()) - row.begin();
    // The largest entry's own term is exactly 1, and adding it would round the others away.
    const double logTotal =
        log1p(sum(cols, [&](Index c) { return c == top ? 0 : exp(row[c] - row[top]); }));
    return build(cols, [&](Index c) { return (row[c] - row[top]) - logTotal; });
  });
}

}  // namespace ulpine::reference::math

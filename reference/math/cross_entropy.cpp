#include "reference/math/cross_entropy.h"

#include "reference/math/functions.h"
#include "reference/math/log_softmax.h"

namespace ulpine::reference::math {

double crossEntropy(Values x, Integers labels, std::size_t cols) {
  return sum(labels.size(), [&](Index r) {
    return labels[r] < 0 ? 0 : -logSoftmax(x.subspan(r * cols, cols), cols).at(labels[r]);
  });
}

Array crossEntropyBwd(Values x, Integers labels, std::size_t cols) {
  return mapRows(x, cols, [&](Values row, Index r) {
    if (labels[r] < 0) return Array(cols);
    const Array logP = logSoftmax(row, cols);
    return build(cols,
                 [&](Index c) { return c == Index(labels[r]) ? expm1(logP[c]) : exp(logP[c]); });
  });
}

}  // namespace ulpine::reference::math

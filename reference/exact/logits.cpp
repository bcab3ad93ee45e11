#include "reference/exact/logits.h"

namespace ulpine::reference::exact {

// Even MPFR's exponent overflows at e^(2³⁰), so the largest logit is taken out first.

Real logSumExp(Index count, const Values& x) {
  const Real top = largest(count, x);
  return top + log(total(count, [&](Index c) { return exp(x(c) - top); }));
}

Values softmax(const Values& x, Index cols) {
  return byRows(cols, [=](Index r) {
    const Values row = stored(cols, slice(x, r * cols));
    const Real top = largest(cols, row);
    const Values weights = stored(cols, [&](Index c) { return exp(row(c) - top); });
    return [weights, sum = total(cols, weights)](Index c) { return weights(c) / sum; };
  });
}

Values logSoftmax(const Values& x, Index cols) {
  return byRows(cols, [=](Index r) {
    const Values row = slice(x, r * cols);
    return [row, logSum = logSumExp(cols, row)](Index c) { return row(c) - logSum; };
  });
}

Real crossEntropy(const Values& x, Integers labels, Index cols) {
  const Values logarithms = logSoftmax(x, cols);
  return total(labels.size(),
               [&](Index r) { return labels[r] < 0 ? 0 : -logarithms(r * cols + labels[r]); });
}

Values crossEntropyBwd(const Values& x, Integers labels, Index cols) {
  return [=, p = softmax(x, cols)](Index e) {
    const std::int32_t label = labels[e / cols];
    return label < 0 ? 0 : p(e) - (e % cols == Index(label) ? 1 : 0);
  };
}

}  // namespace ulpine::reference::exact

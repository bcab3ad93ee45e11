// rnnt_loss: the transducer loss of Graves (2012), and its gradient with respect to the logits.
//
// A path starts at node (0, 0). From node (i, j), at frame i with j labels emitted, it takes the
// blank, symbol 0, to (i + 1, j), or labels[j] to (i, j + 1). It ends with the blank out of
// (tLen − 1, uLen). The loss is −log of the sum of the probabilities of all paths.
#pragma once

#include <cstdint>
#include <span>

#include "reference/spec/prelude.h"

namespace ulpine::reference::math {

using Values = std::span<const double>;
using Integers = std::span<const std::int32_t>;

struct RnntShape {
  std::size_t t, u, vocab;
};

/// The op's results, and what its error bound is made from. Past a sequence's lengths the
/// logarithms are −∞ and the rest is 0.
struct RnntResult {
  Array loss;  ///< [batch]
  Array dx;    ///< [batch, t, u + 1, vocab], as is `logProbabilities`.
  Array logProbabilities;
  /// [batch, t, u + 1] each: the log-probability of reaching a node, and of finishing from it.
  Array alpha, beta;
  /// [batch, t, u + 1] each: the share of the total that leaves a node by each of its two edges.
  Array blankFlow, labelFlow;
};

/// From x[batch, t, u + 1, vocab], labels[batch, u], tLen[batch] and uLen[batch]. Nothing past a
/// sequence's lengths is read. Throws std::out_of_range unless 1 ≤ tLen ≤ t, 0 ≤ uLen ≤ u and
/// 0 < label < vocab.
RnntResult rnntLoss(Values x, Integers labels, Integers tLen, Integers uLen, RnntShape shape);

}  // namespace ulpine::reference::math

#include "reference/exact/transducer.h"

#include <memory>

namespace ulpine::reference::exact {
namespace {

/// Logarithms, since the probability of a long path can lie below even MPFR's range.
struct Node {
  /// Of Σeˣ over the node's logits.
  Real total;
  /// Of the probability of the paths from the start to here, and from here to the end.
  Real alpha, beta;
  /// Of the probability of finishing from here by a blank, and by the next label.
  Real byBlank, byLabel;
};

Real logAdd(const Real& a, const Real& b) {
  return logSumExp(2, [&](Index i) { return i == 0 ? a : b; });
}

std::vector<Node> lattice(const Values& x, Index width, Index vocab, Index frames,
                          Integers labels) {
  const Real never = log(0);
  const Index last = labels.size();
  std::vector<Node> nodes(frames * width);
  const auto symbol = [&](Index n, Index c) { return x(n * vocab + c) - nodes[n].total; };
  for (Index i = 0; i < frames; ++i) {
    for (Index j = 0, n = i * width; j <= last; ++j, ++n) {
      nodes[n].total = logSumExp(vocab, slice(x, n * vocab));
      if (n == 0) continue;
      nodes[n].alpha = logAdd(i == 0 ? never : nodes[n - width].alpha + symbol(n - width, 0),
                              j == 0 ? never : nodes[n - 1].alpha + symbol(n - 1, labels[j - 1]));
    }
  }
  for (Index i = frames; i-- > 0;) {
    for (Index j = last + 1; j-- > 0;) {
      const Index n = i * width + j;
      const Real afterBlank = i + 1 < frames ? nodes[n + width].beta : j == last ? 0 : never;
      nodes[n].byBlank = symbol(n, 0) + afterBlank;
      nodes[n].byLabel = j == last ? never : symbol(n, labels[j]) + nodes[n + 1].beta;
      nodes[n].beta = logAdd(nodes[n].byBlank, nodes[n].byLabel);
    }
  }
  return nodes;
}

}  // namespace

Transduction transduce(const Values& x, Index width, Index vocab, Index frames, Integers labels) {
  const auto nodes =
      std::make_shared<const std::vector<Node>>(lattice(x, width, vocab, frames, labels));
  const Real loss = -nodes->front().beta;
  // A logit's gradient is its probability times the share of the paths that visit its node, less
  // the share that leave the node by its symbol.
  const auto gradient = [=](Index e) -> Real {
    const Index n = e / vocab, j = n % width, c = e % vocab;
    if (n / width >= frames || j > labels.size()) return 0;
    const Node& node = (*nodes)[n];
    const auto share = [&](const Real& rest) { return exp(node.alpha + rest + loss); };
    const Real visits = share(node.beta + x(e) - node.total);
    if (c == 0) return visits - share(node.byBlank);
    return j < labels.size() && c == Index(labels[j]) ? visits - share(node.byLabel) : visits;
  };
  return {loss, gradient};
}

}  // namespace ulpine::reference::exact

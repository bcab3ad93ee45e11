#include "reference/math/rnnt_loss.h"

#include <algorithm>
#include <stdexcept>

#include "reference/math/functions.h"
#include "reference/ordered/elementwise.h"

namespace ulpine::reference::math {

namespace {

/// log(eᵃ + eᵇ).
double logAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == -infinity ? a : a + log1p(exp(b - a));
}

/// x − log Σ eˣ. A result near 0, of an entry that dwarfs the rest, keeps its relative accuracy.
Array logSoftmax(Values row) {
  const Index top = std::max_element(row.begin(), row.end()) - row.begin();
  Array weights = build(row.size(), [&](Index c) { return row[c] - row[top]; });
  ordered::exp(std::span(weights));
  // The largest entry's own term is exactly 1, and adding it would round the others away.
  const double logTotal =
      log1p(sum(row.size(), [&](Index c) { return c == top ? 0 : weights[c]; }));
  return build(row.size(), [&](Index c) { return (row[c] - row[top]) - logTotal; });
}

/// Fills in one sequence's part of a result.
class Lattice {
 public:
  Lattice(RnntResult& out, RnntShape shape, Index sequence, Index frames, Integers labels)
      : out_(out), shape_(shape), sequence_(sequence), frames_(frames), labels_(labels) {}

  void solve(Values x) {
    for (Index i = 0; i < frames_; ++i) {
      for (Index j = 0; j <= labels_.size(); ++j) reach(x, i, j);
    }
    for (Index i = frames_; i-- > 0;) {
      for (Index j = labels_.size() + 1; j-- > 0;) {
        out_.beta[node(i, j)] = logAdd(finishByBlank(i, j), finishByLabel(i, j));
      }
    }
    out_.loss[sequence_] = -out_.beta[node(0, 0)];
    for (Index i = 0; i < frames_; ++i) {
      for (Index j = 0; j <= labels_.size(); ++j) differentiate(i, j);
    }
  }

 private:
  Index node(Index i, Index j) const { return (sequence_ * shape_.t + i) * (shape_.u + 1) + j; }
  double logP(Index i, Index j, Index symbol) const {
    return out_.logProbabilities[node(i, j) * shape_.vocab + symbol];
  }

  void reach(Values x, Index i, Index j) {
    const Index first = node(i, j) * shape_.vocab;
    const Array row = logSoftmax(x.subspan(first, shape_.vocab));
    std::copy(row.begin(), row.end(), &out_.logProbabilities[first]);
    const double byBlank = i > 0 ? out_.alpha[node(i - 1, j)] + logP(i - 1, j, 0) : -infinity;
    const double byLabel =
        j > 0 ? out_.alpha[node(i, j - 1)] + logP(i, j - 1, labels_[j - 1]) : -infinity;
    out_.alpha[node(i, j)] = i + j == 0 ? 0 : logAdd(byBlank, byLabel);
  }

  double finishByBlank(Index i, Index j) const {
    if (i + 1 < frames_) return logP(i, j, 0) + out_.beta[node(i + 1, j)];
    return j == labels_.size() ? logP(i, j, 0) : -infinity;
  }

  double finishByLabel(Index i, Index j) const {
    return j < labels_.size() ? logP(i, j, labels_[j]) + out_.beta[node(i, j + 1)] : -infinity;
  }

  /// Each edge adds its flow times the gradient of a cross entropy with its symbol as the label.
  void differentiate(Index i, Index j) {
    const Index here = node(i, j);
    const double arrival = out_.alpha[here] + out_.loss[sequence_];
    const double blank = out_.blankFlow[here] = exp(arrival + finishByBlank(i, j));
    const double label = out_.labelFlow[here] = exp(arrival + finishByLabel(i, j));
    for (Index c = 0; c < shape_.vocab; ++c) {
      const double p = exp(logP(i, j, c));
      const auto slope = [&](bool taken) { return taken ? expm1(logP(i, j, c)) : p; };
      const bool isLabel = j < labels_.size() && c == Index(labels_[j]);
      out_.dx[here * shape_.vocab + c] = blank * slope(c == 0) + label * slope(isLabel);
    }
  }

  RnntResult& out_;
  RnntShape shape_;
  Index sequence_, frames_;
  Integers labels_;
};

Index within(std::int64_t value, Index least, Index most) {
  if (value < std::int64_t(least) || value > std::int64_t(most)) {
    throw std::out_of_range("an RNN-T length or label is out of range");
  }
  return value;
}

}  // namespace

RnntResult rnntLoss(Values x, Integers labels, Integers tLen, Integers uLen, RnntShape shape) {
  const Index batch = tLen.size(), nodes = batch * shape.t * (shape.u + 1);
  RnntResult out{.loss = Array(batch),
                 .dx = Array(x.size()),
                 .logProbabilities = Array(x.size(), -infinity),
                 .alpha = Array(nodes, -infinity),
                 .beta = Array(nodes, -infinity),
                 .blankFlow = Array(nodes),
                 .labelFlow = Array(nodes)};
  for (Index b = 0; b < batch; ++b) {
    const Integers target = labels.subspan(b * shape.u, within(uLen[b], 0, shape.u));
    for (const std::int32_t label : target) within(label, 1, shape.vocab - 1);
    Lattice(out, shape, b, within(tLen[b], 1, shape.t), target).solve(x);
  }
  return out;
}

}  // namespace ulpine::reference::math

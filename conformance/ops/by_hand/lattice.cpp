#include "conformance/ops/by_hand/lattice.h"

#include <algorithm>
#include <numbers>

#include "conformance/ops/by_hand/log_weights.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

namespace math = reference::math;

/// A log-probability, and the worst error of a kernel's value for it. The default is of an edge
/// that does not exist.
struct Logarithm {
  double value = -infinity, error = 0;

  bool exists() const { return value != -infinity; }
};

/// Past e¹⁰ a node's share may overflow in f16, and meet another infinity or a zero.
constexpr double mostLogShare = 10;

class LatticeErrors {
 public:
  LatticeErrors(const Utterance& utterance, math::RnntShape shape, std::span<const double> x,
                const math::RnntResult& truth, const Profile& profile)
      : utterance_(utterance),
        shape_(shape),
        truth_(truth),
        profile_(profile),
        step_(profile.accumulation()),
        joining_(profile.exp(1) + 2 * profile.rounding() + profile.log(std::numbers::ln2)),
        width_(utterance.labels.size() + 1),
        nodes_(utterance.frames * width_) {
    symbolErrors_.reserve(nodes_.size() * shape.vocab);
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      const LogWeights row(x.subspan(place(n) * shape.vocab, shape.vocab), profile);
      for (std::size_t c = 0; c < shape.vocab; ++c) {
        symbolErrors_.push_back(row.error(c) + step_ * row.magnitude(c));
      }
    }
    for (std::size_t n = 1; n < nodes_.size(); ++n) arrive(n);
    for (std::size_t n = nodes_.size(); n-- > 0;) {
      nodes_[n].beta = joined(truth.beta[place(n)], finishByBlank(n), finishByLabel(n));
    }
    const std::size_t last = nodes_.size() - 1;
    total_ = nodes_[0].beta;
    total_.error = std::max(total_.error, chained(nodes_[last].alpha, symbol(last, 0)).error);
  }

  Estimate loss() const {
    return {-total_.value, total_.error - 2 * profile_.rounding() * total_.value, 1 - total_.value};
  }

  void differentiate(std::span<Estimate> dx) const {
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      const std::size_t first = place(n) * shape_.vocab;
      differentiateNode(n, std::span(truth_.dx).subspan(first), dx.subspan(first, shape_.vocab));
    }
  }

 private:
  struct Node {
    Logarithm alpha{0, 0}, beta;
  };

  /// Node n of this lattice among the batch's.
  std::size_t place(std::size_t n) const {
    return (utterance_.index * shape_.t + n / width_) * (shape_.u + 1) + n % width_;
  }
  bool emits(std::size_t n) const { return n % width_ + 1 < width_; }
  std::size_t labelAt(std::size_t n) const { return utterance_.labels[n % width_]; }

  Logarithm symbol(std::size_t n, std::size_t c) const {
    return {truth_.logProbabilities[place(n) * shape_.vocab + c],
            symbolErrors_[n * shape_.vocab + c]};
  }

  /// A product. The logit and its row's logarithm may be added one at a time.
  Logarithm chained(Logarithm a, Logarithm b) const {
    const double value = a.value + b.value, error = a.error + b.error;
    return {value, error + 2 * step_ * (error - value)};
  }

  /// A sum, whose true logarithm is `value`. It is worst off when both terms are at their highest.
  Logarithm joined(double value, Logarithm a, Logarithm b) const {
    const double highA = a.value - value + a.error, highB = b.value - value + b.error;
    const double error = std::max(highA, highB) + math::log1p(math::exp(-std::abs(highA - highB)));
    return {value, error + joining_ + step_ * (error - value)};
  }

  void arrive(std::size_t n) {
    Logarithm byBlank, byLabel;
    if (n >= width_) byBlank = chained(nodes_[n - width_].alpha, symbol(n - width_, 0));
    if (n % width_ > 0) byLabel = chained(nodes_[n - 1].alpha, symbol(n - 1, labelAt(n - 1)));
    nodes_[n].alpha = joined(truth_.alpha[place(n)], byBlank, byLabel);
  }

  Logarithm finishByBlank(std::size_t n) const {
    if (n + width_ < nodes_.size()) return chained(nodes_[n + width_].beta, symbol(n, 0));
    return emits(n) ? Logarithm{} : symbol(n, 0);
  }

  Logarithm finishByLabel(std::size_t n) const {
    return emits(n) ? chained(nodes_[n + 1].beta, symbol(n, labelAt(n))) : Logarithm{};
  }

  /// The share of the total that reaches node n and finishes by `rest`.
  Logarithm share(std::size_t n, Logarithm rest) const {
    const Logarithm paths = chained(nodes_[n].alpha, rest);
    return {paths.value - total_.value, paths.error + total_.error - step_ * paths.value};
  }

  /// One term of the gradient, which may be a product of two exponentials.
  Estimate exponential(Logarithm term) const {
    const double value = math::exp(term.value);
    const double error =
        term.error + profile_.exp(term.value) + profile_.builtinExp(0) + 3 * profile_.rounding();
    return {value, math::exp(term.value + error) - value + underflow(value)};
  }

  void differentiateNode(std::size_t n, std::span<const double> truth,
                         std::span<Estimate> dx) const {
    const Logarithm visit = share(n, nodes_[n].beta);
    if (visit.value + visit.error > mostLogShare) {
      std::ranges::fill(dx, Estimate{});
      return;
    }
    for (std::size_t c = 0; c < dx.size(); ++c) {
      const Logarithm p = symbol(n, c);
      const Estimate term = exponential(
          {visit.value + p.value, visit.error + p.error - step_ * (total_.value + 2 * p.value)});
      dx[c] = {truth[c], term.bound, term.value};
    }
    const auto subtractFlow = [&](std::size_t c, Logarithm rest) {
      const Estimate flow = exponential(share(n, rest));
      dx[c].bound += flow.bound;
      dx[c].scale += flow.value;
    };
    if (const Logarithm rest = finishByBlank(n); rest.exists()) subtractFlow(0, rest);
    if (emits(n)) subtractFlow(labelAt(n), finishByLabel(n));
  }

  const Utterance& utterance_;
  math::RnntShape shape_;
  const math::RnntResult& truth_;
  const Profile& profile_;
  double step_, joining_;
  std::size_t width_;
  std::vector<Node> nodes_;           // [frames, width]
  std::vector<double> symbolErrors_;  // [frames, width, vocab]
  Logarithm total_;
};

}  // namespace

Estimate estimateUtterance(const Utterance& utterance, math::RnntShape shape,
                           std::span<const double> x, const math::RnntResult& truth,
                           const Profile& profile, std::span<Estimate> dx) {
  const LatticeErrors errors(utterance, shape, x, truth, profile);
  errors.differentiate(dx);
  return errors.loss();
}

}  // namespace ulpine

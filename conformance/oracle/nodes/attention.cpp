// A softmax of uncertain scores, applied to values.
#include "conformance/oracle/drift.h"
#include "conformance/oracle/nodes/matrices.h"
#include "conformance/oracle/nodes/rule.h"
#include "reference/ordered/elementwise.h"

namespace ulpine {
namespace {

constexpr std::string_view attentionDerivation =
    R"(Key j's score s is off by its own H. With m the largest score, its weight exp(s − m) adds (3dⱼ + 8)u,
where dⱼ = |sⱼ| + |m|. Each of the n live keys may rescale the sum and the output, and adds to both,
which is 12u. Call the total aⱼ. Changing the weights by factors within exp(±aⱼ), above and below
the line, moves y by at most
    H = Σpⱼ·expm1(aⱼ)(|vⱼ| + |y|) / Σpⱼ·exp(−aⱼ),
and never by more than |y| + max|v|, since any weights give a mean of v. With σⱼ the score's own,
    σ = √(Σpⱼ²(σⱼ² + u²(dⱼ² + 16 + n/3))(vⱼ² + y²) + nu²y²).
Probabilities declared narrower, with roundoff u′, add u′(Σp|v| + |y|) to H; to σ they add u′/2 for
each weight, and u′|y|/3. An output that is summed in f16 may be among its subnormals, where each key's
rescaling, product and addition lose up to their spacing, or half of it to nearest. The weights' sum is
at least 1, so H gains 3n such losses. They may all fall one way, so 16σ gains them too.)";

/// One query's sums over its keys.
struct Query {
  double seen = 0;             ///< The keys that are not masked.
  double live = 0;             ///< n
  double growth = 0;           ///< Σp·expm1(a)
  double shrinkage = 0;        ///< Σp·exp(−a), from below
  double likelyShrinkage = 0;  ///< The same, for errors of 6σ.
  double variance = 0;         ///< Σp²·(the typical error of a weight)²
  double dropped = 0;          ///< The one-sided share of the error of Σw.
  double measured = 0;         ///< What the data itself adds to the relative σ of Σw.
  double rescaled = 0;         ///< The relative error that rescaling may leave in either sum.
  /// False if the softmax has no value, or a score may be anything.
  bool judged = true;
};

class Mixture {
 public:
  /// `axes` are stacked.
  Mixture(const Node& node, const MatrixAxes& axes, const Box& whole, Evaluator& evaluator)
      : setting_(evaluator.setting),
        profile_(setting_.profile),
        keys_(lengthAlong(axes.inner, whole)),
        queries_(lengthAlong(axes.rows, whole)),
        values_(node.arguments[1], axes.columns, axes.inner, whole, evaluator),
        p_(queries_.size(), keys_),
        growth_(queries_.size(), keys_),
        deviation_(queries_.size(), keys_),
        scores_(node.arguments[0], axes.rows, axes.inner, whole, evaluator),
        intermediate_(setting_.intermediateOf(node)),
        // Between steps, a weight and the sum of the weights may be rounded too.
        narrowing_(profile_.probability() + profile_.multiplicand() + 2 * intermediate_) {
    for (std::size_t i = 0; i < queries_.size(); ++i) weigh(scores_, i);
    if (setting_.withDrift)
      screen_.emplace(p_, values_.value, queries_.size(), lengthAlong(axes.columns, whole));
    using reference::ordered::Term;
    const auto multiply = [&](const Plane& weights, const Plane& values, Term term) {
      return multiplyPlanes(weights, values, lengthAlong(axes.batch, whole), term);
    };
    sums_ = multiply(p_, values_.value, Term::product);
    magnitudes_ = multiply(p_, values_.widest(), Term::magnitude);
    growths_ = multiply(growth_, values_.widest(), Term::magnitude);
    if (values_.bound) inherited_ = multiply(p_, values_.bound, Term::magnitude);
    if (values_.bound) inheritedGrowths_ = multiply(growth_, values_.bound, Term::magnitude);
    if (values_.typical) inheritedTypical_ = multiply(p_, values_.typical, Term::magnitude);
    if (setting_.withTypical) variances_ = multiply(deviation_, values_.value, Term::square);
  }

  Cell operator()(MatrixPlace place) {
    const std::size_t i = place.row, c = place.column, at = place.at;
    const Query& query = queries_[i];
    if (std::isnan(sums_[at])) withoutMasked(i, c, at);
    const double y = sums_[at], size = std::abs(y), step = profile_.accumulation();
    if (!query.judged || !std::isfinite(y)) return Cell::anything(y);
    const bool narrow = profile_.accumulator != Precision::f32;
    // Until the largest score comes, an online sum may give any key the weight 1.
    if (narrow && query.seen * largestValue(i, c) > formatOf(profile_.accumulator).largest())
      return Cell::anything(y);
    const double moved = growths_[at] + query.growth * size +
                         (values_.bound ? inherited_[at] + inheritedGrowths_[at] : 0);
    double bound = moved / query.shrinkage;
    if (!(bound <= size + magnitudes_[at])) {
      // The cap is on the distance from the true y. Under such scores, binary64's y may itself be
      // off by 2⁻¹⁰H, and H is at most 2·max|v|.
      const double growth = growthOf((query.seen + 8) * 2 * step + narrowing_);
      bound = std::min(size + largestValue(i, c) * (1 + growth + 0x1p-9), bound);
    }
    const double sunk =
        profile_.accumulator == Precision::f16 && magnitudes_[at] > 0
            ? 3 * query.live * formatOf(Type::f16).ulp(0) / (profile_.directed ? 1 : 2)
            : 0;
    Cell made{y, bound + sunk + underflow(y), magnitudes_[at], 0, 1, noFloor};
    if (setting_.withTypical) {
      made.typical =
          std::sqrt(variances_[at] + (query.variance + step * step * query.live) * y * y) /
              query.likelyShrinkage +
          query.dropped * (magnitudes_[at] + size) + narrowing_ / 3 * size + sunk / workingSigmas +
          lost_ * std::sqrt(query.seen) * (lost_ > negligible ? reachOfValues(c) / 4 : 0x1p20) +
          (values_.typical ? inheritedTypical_[at] : 0);
    }
    if (screen_) {
      made.typical += query.measured * size +
                      query.rescaled * (magnitudes_[at] + size) / workingSigmas +
                      screen_->at(i, c, [&] { return measure(i, c, y); });
    }
    return made;
  }

 private:
  void weigh(const Multiplicand& scores, std::size_t i) {
    Query& query = queries_[i];
    const std::span p(p_.data() + i * keys_, keys_), growth(growth_.data() + i * keys_, keys_),
        deviation(deviation_.data() + i * keys_, keys_);
    std::vector<double> s(keys_);
    scores.value.visit([&](auto matrix) {
      for (std::size_t j = 0; j < keys_; ++j) s[j] = matrix(i, j);
    });
    const double top = std::ranges::max(s);
    double total = 0;
    for (std::size_t j = 0; j < keys_; ++j) {
      p[j] = s[j] - top;
      query.seen += s[j] != -infinity;
      query.live += p[j] > -104;  // Smaller weights are 0 in f32.
    }
    reference::ordered::exp(p);
    for (const double weight : p) total += weight;
    const double step = profile_.accumulation(), rounding = profile_.rounding(), n = query.live;
    const double expAtZero = profile_.builtinExp(0), expSlope = profile_.builtinExp(1) - expAtZero;
    const double common = n * (expAtZero + 2 * rounding + 2 * step) + narrowing_;
    const double* const bounds = scores.bound ? scores.bound.data() + i * keys_ : nullptr;
    const double* const typicals = scores.typical ? scores.typical.data() + i * keys_ : nullptr;
    query.dropped = setting_.assumedDrift(n);
    const bool assumesDrift = query.dropped > 0;
    for (std::size_t j = 0; j < keys_; ++j) {
      p[j] /= total;
      growth[j] = deviation[j] = 0;
      if (bounds && !(bounds[j] < infinity)) query.judged = false;
      if (s[j] == -infinity) continue;
      const double reach = rounding * (std::abs(s[j]) + std::abs(top)),
                   own = expAtZero + (expSlope + intermediate_) * (top - s[j]);
      const double a = (bounds ? bounds[j] : 0) + 3 * reach + own + common;
      // p itself may have underflowed where p·eᵃ is far from it.
      growth[j] =
          std::min(a < 1 ? p[j] * growthOf(a) : reference::exp(s[j] - top + a) / total, 0x1p100) +
          lost_;
      query.growth += growth[j];
      query.shrinkage += p[j] * std::max(1 - a, 0.0);
      if (!setting_.withTypical) continue;
      const double score = typicals ? typicals[j] : 0;
      const double typical =
          std::sqrt(score * score + reach * reach + (own * own + narrowing_ * narrowing_) / 4 +
                    step * step * n / 3);
      // No honest error passes 6σ, and that far the exponential is not linear.
      const double swing = 6 * typical;
      deviation[j] = typical * std::min(swing < 0.5 ? p[j] * (1 + 1.3 * swing)
                                                    : reference::exp(s[j] - top + swing) / total,
                                        0x1p100);
      query.likelyShrinkage += p[j] * std::max(1 - swing, 0.0);
      query.variance += deviation[j] * deviation[j];
      if (p[j] < step && assumesDrift) query.dropped += p[j];
    }
    if (!setting_.withDrift) return;
    query.measured = sigmasOfDrift * driftOfSum(p, profile_.accumulator);
    query.rescaled = rescaledWeightOf(p) * (expAtZero + 2 * rounding);
  }

  /// What the data itself adds to the σ of one element, which is `y`.
  double measure(std::size_t i, std::size_t c, double y) const {
    std::vector<double> terms = values_.value.line(c), pulls(keys_), errors(keys_),
                        offsets = scores_.value.line(i);
    const double top = std::ranges::max(offsets);
    for (std::size_t j = 0; j < keys_; ++j) {
      const double p = p_(i, j);
      pulls[j] = p > 0 ? p * (terms[j] - y) : 0;
      errors[j] = p > 0 ? deviation_(i, j) / p : 0;
      terms[j] = p > 0 ? p * terms[j] : 0;
      offsets[j] -= top;
    }
    // Keys with one score have one error in their weights, and equal terms are narrowed alike.
    double shared = sharedErrorOf(offsets, errors, pulls);
    if (narrowing_ > 0) {
      shared += sharedErrorOf(offsets, errors, terms);
      for (std::size_t j = 0; j < keys_; ++j)
        errors[j] = profile_.multiplicand() / 2 * std::abs(terms[j]);
      shared += sharedErrorOf(terms, errors, std::vector(keys_, 1.0));
    }
    return sigmasOfDrift * (driftOfSum(terms, profile_.accumulator) + 2 * shared);
  }

  /// The largest finite magnitude in a column of the values.
  double reachOfValues(std::size_t c) {
    while (reaches_.size() <= c) {
      double reach = 0;
      for (const double v : values_.value.line(reaches_.size()))
        reach = std::abs(v) < infinity ? std::max(reach, std::abs(v)) : reach;
      reaches_.push_back(reach);
    }
    return reaches_[c];
  }

  bool sees(std::size_t i, std::size_t j) const { return growth_.data()[i * keys_ + j] != 0; }

  double largestValue(std::size_t i, std::size_t c) const {
    double largest = 0;
    values_.widest().visit([&](auto matrix) {
      for (std::size_t j = 0; j < keys_; ++j) {
        if (sees(i, j))
          largest =
              std::max(largest, std::abs(matrix(c, j)) +
                                    (values_.bound ? values_.bound.data()[c * keys_ + j] : 0));
      }
    });
    return largest;
  }

  /// The value of a masked key may be anything, which the products took in.
  void withoutMasked(std::size_t i, std::size_t c, std::size_t at) {
    const auto sum = [&](std::vector<double>& sums, const Plane& weights, const Plane& values,
                         auto term) {
      if (sums.empty()) return;
      sums[at] = 0;
      for (std::size_t j = 0; j < keys_; ++j)
        sums[at] += sees(i, j) || std::isnan(p_(i, j)) ? term(weights(i, j) * values(c, j)) : 0;
    };
    const auto magnitude = [](double x) { return std::abs(x); };
    sum(sums_, p_, values_.value, std::identity());
    sum(magnitudes_, p_, values_.widest(), magnitude);
    sum(growths_, growth_, values_.widest(), magnitude);
    sum(inherited_, p_, values_.bound, magnitude);
    sum(inheritedGrowths_, growth_, values_.bound, magnitude);
    sum(inheritedTypical_, p_, values_.typical, magnitude);
    sum(variances_, deviation_, values_.value, [](double x) { return x * x; });
  }

  const Setting& setting_;
  const Profile& profile_;
  std::size_t keys_;
  std::vector<Query> queries_;
  Multiplicand values_;
  Plane p_, growth_, deviation_;  // [queries, keys], and 0 where a key is masked.
  Multiplicand scores_;
  double intermediate_, narrowing_;
  /// A weight this small may be lost, outright or when it is narrowed.
  double lost_ = std::max({negligible, formatOf(profile_.probabilities).ulp(0),
                           formatOf(profile_.multiplicands).ulp(0)});
  std::optional<DriftScreen> screen_;
  std::vector<double> reaches_;
  std::vector<double> sums_, magnitudes_, growths_, variances_, inherited_, inheritedGrowths_,
      inheritedTypical_;  // [queries, columns]
};

void evaluateAttention(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const MatrixAxes axes(node);
  const Box whole = evaluator.withInner(node, box);
  if (volumeOf(whole) == 0)
    return forEachCell(
        box, [](Cell& cell) { cell = Cell::anything(notANumber); }, out);
  // A block of queries meets only the keys that one of them sees.
  if (fillInMatrices(node, axes, box, whole, 64, evaluator, out)) return;
  Mixture mixture(node, axes.stacked(), whole, evaluator);
  forEachMatrixRun(axes, box, out, [&](std::ptrdiff_t length, CellRun cells, auto placeOf) {
    for (std::ptrdiff_t i = 0; i < length; ++i) cells[i] = mixture(placeOf(i));
  });
}

}  // namespace

const Rule attentionRule{.evaluate = evaluateAttention,
                         .derivation = [](const Node&) { return attentionDerivation; },
                         .hazards =
                             [](const Node&) {
                               return std::vector{Hazard::attention, Hazard::logits};
                             }};

}  // namespace ulpine

#include "conformance/oracle/nodes/summation.h"

#include <bit>

#include "conformance/oracle/drift.h"

namespace ulpine {
namespace {

/// In nodes. Taking a code out of its word is a gather, a shift and a mask, and each has a few
/// steps of index arithmetic below it. The limit also keeps `isQuantised` from walking a whole
/// network.
constexpr int tallestUnpacking = 24;

bool multiplies(const Node& terms) {
  if (terms.is(Node::Kind::choice, Operator::select)) return multiplies(*terms.arguments[1].node);
  return terms.kind == Node::Kind::product && (terms.powers.size() > 1 || terms.powers[0] > 1);
}

bool isWeight(const Edge& edge) { return edge->isWeight; }

}  // namespace

bool isChosenFrom(const Node& terms, std::initializer_list<Node::Kind> kinds) {
  if (!terms.is(Node::Kind::choice, Operator::select))
    return std::ranges::count(kinds, terms.kind) != 0;
  return isChosenFrom(*terms.arguments[1].node, kinds) ||
         isChosenFrom(*terms.arguments[2].node, kinds);
}

bool isQuantised(const Node& node, const Setting& setting, bool isFactor) {
  using enum Node::Kind;
  if (node.kind == input) {
    const Type type = setting.types[node.id];
    return isBlock(type) ||
           (isFactor && (!isFloating(type) || bytesOf(type) < bytesOf(setting.storage)));
  }
  if (node.kind == gather || node.kind == rounding)
    return isQuantised(*node.arguments[0].node, setting, isFactor);
  const bool selects = node.is(choice, Operator::select);
  const bool unpacks = node.isIndexing && node.height < tallestUnpacking && node.innerRank() == 0 &&
                       !isComparison(node.op);
  return (node.kind == product || selects || unpacks) &&
         std::any_of(node.arguments.begin() + selects, node.arguments.end(), [&](const Edge& edge) {
           return isQuantised(*edge.node, setting, isFactor || !selects);
         });
}

std::string_view derivationOfSummation(const Node& node) {
  if (std::ranges::any_of(node.arguments, isWeight)) {
    return R"(An online softmax may rescale its sum at each of the n weights that f32 can hold, at the cost of an
exp, a product and an addition, 10u each time:
    H = ΣHᵢ + expm1(10nu)·Σ(Mᵢ + Hᵢ).
Until its maximum comes, it may give any term the weight 1. Where a narrow accumulator cannot hold
that sum, a product of such weights is not judged.)";
  }
  return R"(In a sum of n non-zero terms, in any order, a term meets at most n − 1 additions; zeros add no error.
Kahan's compensated sum is no reordering: at any length a term meets 3 roundings there, so sums of
2 and 3 terms count 2 and 3. A mean may be a running one, which rounds at zeros too, and 3 + 2·log₂n
times more. A product inside a contraction counts as one more. With k of them in all,
    H = ΣHᵢ + expm1(ku)·Σ(Mᵢ + Hᵢ).
Whole numbers with ΣM ≤ 2²⁴ add exactly. With independent zero-mean terms t, the partial sums of the
worst fixed order are a random walk tied to 0 and y, of mean square y²/3 + T²/6, where T² = Σt². So
    σ = u·√(n(y²/3 + T²/6) + T²).
The working limit adds the drift that honest orders show on the data itself. An order chosen by the
values, such as positive terms first, stays within H but may pass that limit.
Quantised terms count 4 more roundings, for the scales that multiply each block's sum, and their M has
the zero point, which may be summed apart.)";
}

Summation::Summation(const Node& node, double length, const Setting& setting)
    : node_(node),
      setting_(setting),
      ofWeights_(std::ranges::any_of(node.arguments, isWeight)),
      mayRunMean_(node.op == Operator::mean && setting.profile.accumulator == Precision::f32),
      ofBlocks_(!setting.quantisationErrors.empty() ||
                (node.kind != Node::Kind::scatter && std::ranges::any_of(node.arguments,
                                                                         [&](const Edge& edge) {
                                                                           return isQuantised(
                                                                               *edge.node, setting);
                                                                         }))),
      length_(length),
      step_(setting.profile.accumulation()) {
  const Format accumulator = formatOf(setting.profile.accumulator);
  const bool ofProducts = node.kind == Node::Kind::contraction ||
                          (node.kind != Node::Kind::scatter && multiplies(*node.arguments[0].node));
  if (ofProducts) termError_ = 2 * setting.profile.multiplicand();
  // A contraction has seen whether its multiplicands can be narrowed without loss.
  const bool mayBeExact = node.op != Operator::mean && !ofWeights_ &&
                          (termError_ == 0 || node.kind == Node::Kind::contraction);
  exactUpTo_ = node.isIndexing ? infinity : mayBeExact ? 1 / accumulator.unitRoundoff() : 0;
  largestPartial_ = setting.special && setting.profile.accumulator == Precision::f32
                        ? infinity
                        : accumulator.largest();
  // A flushed partial sum loses the smallest normal number; a narrow format rounds near it.
  floor_ = std::max(0x1p-125, accumulator.ulp(0));
}

void Summation::prepare(double count) {
  count_ = count;
  double additions = count <= 1 ? 0 : std::max(count - 1, std::min(count, 3.0));
  if (mayRunMean_ && length_ > 1)
    additions = std::max(length_, count) + 3 + 2 * std::bit_width(std::uint64_t(length_) / 2);
  if (node_.kind == Node::Kind::contraction || (step_ > setting_.profile.rounding() && count > 0))
    additions += 1;
  if (ofBlocks_ && count > 0) additions += roundingsOfBlocks;
  const double rescaling =
      ofWeights_ ? count * (setting_.profile.builtinExp(0) + setting_.profile.rounding()) + step_
                 : 0;
  growth_ = growthOf(additions * step_ + rescaling + termError_);
  drift_ = setting_.assumedDrift(count);
}

double Summation::measure(const KeptSummands& terms) const {
  const Profile& profile = setting_.profile;
  double drift = driftOfSum(terms.values, profile.accumulator);
  // Σ(a − b) may be taken as Σa − Σb, whose partial sums are as large as those of |a| + |b|.
  if (!terms.magnitudes.empty() && (isChosenFrom(*node_.arguments[0].node, {Node::Kind::sum}) ||
                                    isQuantised(*node_.arguments[0].node, setting_)))
    drift = std::max(drift, driftOfSum(terms.magnitudes, profile.accumulator));
  if (mayRunMean_) drift = std::max(drift, driftOfRunningMean(terms.values));
  // The error of a kernel's own exp may repeat, so each rescaling is charged its worst case.
  const double rescaling =
      ofWeights_ ? rescaledWeightOf(terms.values) * (profile.builtinExp(0) + 2 * profile.rounding())
                 : 0;
  std::vector<double> errors = terms.errors;
  for (std::size_t i = 0; i < errors.size(); ++i)
    errors[i] += termError_ / 2 * std::abs(terms.values[i]);
  const double shared = node_.termsShareErrors && termError_ == 0
                            ? 0
                            : sharedErrorOf(terms.values, errors, std::vector(errors.size(), 1.0));
  return sigmasOfDrift * drift + rescaling / workingSigmas +
         std::max(shared - inheritedTypicalOf(terms), 0.0);
}

double Summation::inheritedTypicalOf(const Summands& terms) const {
  if (node_.termsShareErrors || !(terms.squares > 0 && terms.variance < infinity))
    return terms.typical;
  // Errors that the terms share in proportion add up as the terms do.
  return std::min(std::sqrt(terms.variance * (1 + terms.sum * terms.sum / terms.squares)),
                  terms.typical);
}

Cell Summation::operator()(const Summands& terms, double measured) {
  const auto& [n, y, magnitude, inherited, squares, typical, variance, least, whole] = terms;
  Cell made{y, 0, magnitude, 0, float(n), noFloor};
  if (inherited == 0 && (magnitude == 0 || (whole && magnitude <= exactUpTo_))) {
    if (magnitude > 0x1p24) made.typical = made.bound = 2 * u * magnitude;  // Integers, as a float.
    return made;
  }
  if (n != count_) prepare(n);
  made = rounded(Totals<double>{y, magnitude, inherited, squares,
                                setting_.withTypical ? inheritedTypicalOf(terms) : 0},
                 measured);
  if (made.isVague())
    made.setFloor(least < 0 ? least
                            : std::max(least / (1 + growth_) / (1 + growth_) - n * floor_, 0.0));
  if (magnitude < infinity && farthestPartialOf(magnitude) > largestPartial_)
    return Cell::anything(y);
  settle(made, inherited, setting_.largestOf(node_));
  return made;
}

}  // namespace ulpine

// Sums that are written out: a + b − c.
#include "conformance/graph/builder.h"
#include "conformance/graph/patterns.h"
#include "conformance/oracle/nodes/rule.h"
#include "reference/math/erf.h"

namespace ulpine {
namespace {

constexpr std::string_view sumDerivation =
    R"(A written sum has W non-zero terms in all, where an argument that is itself a sum of w terms counts
as w, since a kernel may interleave them. Each term meets up to W − 1 additions, of which an inexact
sum along an axis has counted w − 1 in its own H:
    H = ΣHᵢ + u·Σ(W − 1, or W − wᵢ)·Mᵢ,  or just ΣHᵢ + u|y| for two terms.
Whole numbers with M ≤ 2²⁴ add exactly. A sum with the logarithm of a softmax's total in it may be
formed in base 2 and converted, for 3u|y| more. A difference of two squares may be factored, for
2u|y| more, and 4u|y| again if one of them is a quotient.)";

/// The relative error that (a − b)(a + b) may have beyond a² − b²; 0 for any other sum.
double errorOfFactoring(const Node& sum, const Profile& profile) {
  const auto isSquare = [](const Edge& term) {
    return isConstant(term, 1) ||
           (term->kind == Node::Kind::product &&
            std::ranges::all_of(term->powers, [](int power) { return power % 2 == 0; }));
  };
  const auto divides = [](const Edge& term) {
    return std::ranges::any_of(term->powers, [](int power) { return power < 0; });
  };
  if (sum.powers.size() != 2 || sum.powers[0] == sum.powers[1] ||
      !std::ranges::all_of(sum.arguments, isSquare))
    return 0;
  return 2 * profile.rounding() +
         (std::ranges::any_of(sum.arguments, divides) ? 2 * profile.division() : 0);
}

bool isSaturating(const Edge& edge) {
  return edge->kind == Node::Kind::function &&
         (edge->op == Operator::tanh || edge->op == Operator::erf || edge->op == Operator::sigmoid);
}

/// 1 ± tanh z, 1 ± erf z and 1 − sigmoid z cancel in binary64 too. That is far inside H, but a
/// claim in ULPs of the result needs every digit.
void restoreTail(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const std::size_t other = isConstant(node.arguments[0], 1) ? 1 : 0;
  const Edge& function = node.arguments[other];
  if (!isConstant(node.arguments[1 - other], 1) || !isSaturating(function)) return;
  const double outer = node.powers[1 - other], sign = outer * node.powers[other];
  forEachCell(
      box,
      [&](Cell& cell, const Cell& argument) {
        if (!(std::abs(cell.value) < 0x1p-8)) return;
        const double z = sign * argument.value;
        cell.value = outer * (function->op == Operator::erf    ? reference::math::erfc(-z)
                              : function->op == Operator::tanh ? 2 * reference::math::sigmoid(2 * z)
                                                               : reference::math::sigmoid(z));
      },
      out, evaluator.cellsOf(argumentOf(function, 0), box));
}

void evaluateSum(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Setting& setting = evaluator.setting;
  const std::size_t count = node.arguments.size();
  const double step =
      node.accumulates ? setting.profile.accumulation() : setting.profile.rounding();
  const double exactUpTo =
      node.accumulates ? 1 / formatOf(setting.profile.accumulator).unitRoundoff() : 0x1p24;
  const double largest = setting.largestOf(node);
  // The margin lets a small term join one at the very end of the range, such as a mask.
  const double largestPartial = setting.special ? infinity : 1.001 * largestF32;
  // A total that several elements share is finished before any of them uses it.
  std::array<bool, maxArguments> open{};
  std::array<double, maxArguments> signs{}, written{};
  double conversion = errorOfFactoring(node, setting.profile);
  for (std::size_t a = 0; a < count; ++a) {
    const Edge& edge = node.arguments[a];
    open[a] = edge->accumulates && int(edge.axes.size()) == node.rank;
    signs[a] = node.powers[a];
    written[a] = edge->writtenTerms;
    if (edge->kind == Node::Kind::function && edge->id == ofWeights)
      conversion = 3 * setting.profile.rounding();
  }
  combineCells(box, out, evaluator.argumentsOf(node, box), [&](auto argument) {
    double value = -0.0, inherited = 0, magnitude = 0, terms = 0, ownTerms = 0;
    const auto termsOf = [&](std::size_t a) {
      return open[a] ? argument(a).terms : argument(a).terms > 0 ? written[a] : 0;
    };
    for (std::size_t a = 0; a < count; ++a) {
      const Cell& term = argument(a);
      value += signs[a] * term.value;
      inherited += term.bound;
      magnitude += term.magnitude;
      terms += termsOf(a);
      ownTerms += (open[a] && term.bound > 0 ? termsOf(a) : 1) * term.magnitude;
    }
    bool exact = inherited == 0 && magnitude <= exactUpTo;
    for (std::size_t a = 0; a < count && exact; ++a)
      exact = isWhole(argument(a).value) && isWhole(argument(a).magnitude);
    const double size = std::abs(value);
    const double rounded =
        exact || terms <= 1 ? 0
        : terms == 2        ? size + inherited
                            : std::max(terms * magnitude - ownTerms, 0.0) + (terms - 1) * inherited;
    Cell sum{value,
             inherited + step * rounded * (terms > 2 ? 1 + growthOf(step * terms) : 1) +
                 conversion * size,
             magnitude,
             0,
             float(terms),
             noFloor};
    if (setting.withTypical && sum.bound > 0) {
      double variance = 0, drift = 0;
      for (std::size_t a = 0; a < count; ++a) {
        const Cell& term = argument(a);
        const double carried = step * (open[a] ? term.value : term.magnitude);
        variance += term.typical * term.typical +
                    (terms > 2 ? (terms - termsOf(a)) * carried * carried : 0);
        // A sum of whole numbers is no longer exact once it starts from something else.
        if (open[a] && term.bound == 0) variance += step * term.magnitude * step * term.magnitude;
        // What a long sum starts from may make every addition round one way, which its own drift
        // does not show. So that is charged its worst case.
        if (setting.withDrift && node.accumulates)
          drift += (terms - termsOf(a)) * std::abs(carried);
      }
      sum.typical = std::sqrt(variance + step * step * size * size) + conversion / 2 * size +
                    drift / workingSigmas;
    }
    if (sum.isVague()) {
      double least = 0;
      for (std::size_t a = 0; a < count; ++a)
        least += signs[a] > 0 && argument(a).least() >= 0 ? argument(a).least() : -infinity;
      sum.setFloor(least / (1 + growthOf(2 * step * terms)));
    }
    if (terms > 2 && magnitude > largestPartial && magnitude < infinity)
      return Cell::anything(value);
    settle(sum, inherited, largest);
    return sum;
  });
  if (count == 2) restoreTail(node, box, evaluator, out);
}

}  // namespace

const Rule sumRule{.evaluate = evaluateSum,
                   .derivation = [](const Node&) { return sumDerivation; },
                   .hazards = [](const Node&) { return std::vector{Hazard::opposed}; }};

}  // namespace ulpine

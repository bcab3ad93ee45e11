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

/// Over the arguments of a sum: y, ΣH, ΣM, W, and the Σw·M that their own H has counted.
template <class Real>
struct Addends {
  Real value, inherited, magnitude, terms, counted;
};

class WrittenSum {
 public:
  WrittenSum(const Node& node, const Setting& setting)
      : count_(node.arguments.size()),
        step_(node.accumulates ? setting.profile.accumulation() : setting.profile.rounding()),
        exactUpTo_(node.accumulates ? 1 / formatOf(setting.profile.accumulator).unitRoundoff()
                                    : 0x1p24),
        largest_(setting.largestOf(node)),
        // The margin lets a small term join one at the very end of the range, such as a mask.
        largestPartial_(setting.special ? infinity : 1.001 * largestF32),
        conversion_(errorOfFactoring(node, setting.profile)),
        withTypical_(setting.withTypical),
        withDrift_(setting.withDrift && node.accumulates) {
    for (std::size_t a = 0; a < count_; ++a) {
      const Edge& edge = node.arguments[a];
      // A total that several elements share is finished before any of them uses it.
      isOpen_.at(a) = edge->accumulates && int(edge.axes.size()) == node.rank;
      signs_[a] = node.powers[a];
      written_[a] = edge->writtenTerms;
      if (edge->kind == Node::Kind::function && edge->id == ofWeights)
        conversion_ = 3 * setting.profile.rounding();
    }
  }

  Cell operator()(auto argument) const {
    const Addends<double> all = added<double>(count_, argument);
    bool exact = all.inherited == 0 && all.magnitude <= exactUpTo_;
    for (std::size_t a = 0; a < count_ && exact; ++a)
      exact = isWhole(argument(a).value) && isWhole(argument(a).magnitude);
    Cell sum = rounded(all, exact || all.terms <= 1, count_, argument);
    if (sum.isVague()) {
      double least = 0;
      for (std::size_t a = 0; a < count_; ++a)
        least += signs_[a] > 0 && argument(a).least() >= 0 ? argument(a).least() : -infinity;
      sum.setFloor(least / (1 + growthOf(2 * step_ * all.terms)));
    }
    if (all.terms > 2 && all.magnitude > largestPartial_ && all.magnitude < infinity)
      return Cell::anything(all.value);
    settle(sum, all.inherited, largest_);
    return sum;
  }

  std::size_t count() const { return count_; }

  CellLanes usual(auto count, auto argument) const {
    const Addends<Lanes> all = added<Lanes>(count, argument);
    const LaneMask mayBeWhole = all.magnitude + 0x1p52 - 0x1p52 == all.magnitude;
    const LaneMask mayBeExact = (all.inherited == 0) & (all.magnitude <= exactUpTo_) & mayBeWhole;
    return provided(~mayBeExact & (all.magnitude <= largestPartial_),
                    rounded(all, all.terms <= 1, count, argument));
  }

 private:
  template <class Real>
  Real termsOf(std::size_t a, const CellOf<Real>& term) const {
    if (isOpen_[a]) return term.terms;
    return term.terms > 0 ? written_[a] : Real();
  }

  template <class Real>
  [[gnu::always_inline]] Addends<Real> added(auto count, auto argument) const {
    Addends<Real> all{.value = real::all<Real>(-0.0)};
#pragma GCC unroll 2
    for (std::size_t a = 0, end = count; a < end; ++a) {
      const CellOf<Real>& term = argument(a);
      const Real terms = termsOf(a, term);
      all.value += signs_[a] * term.value;
      all.inherited += term.bound;
      all.magnitude += term.magnitude;
      all.terms += terms;
      all.counted += isOpen_[a] ? (term.bound > 0 ? terms : 1.0) * term.magnitude : term.magnitude;
    }
    return all;
  }

  template <class Real>
  [[gnu::always_inline]] CellOf<Real> rounded(const Addends<Real>& all, auto exact, auto count,
                                              auto argument) const {
    const auto& [value, inherited, magnitude, terms, counted] = all;
    const Real size = real::abs(value);
    // The sum of the partial results, each of which is rounded.
    const Real partials =
        exact        ? Real()
        : terms == 2 ? size + inherited
                     : real::max(terms * magnitude - counted, Real()) + (terms - 1) * inherited;
    const Real bound = inherited +
                       step_ * partials * (terms > 2 ? 1 + growthOf(step_ * terms) : 1.0) +
                       conversion_ * size;
    const Real typical =
        withTypical_ && inAnyLane(bound > 0) ? typicalOf(all, count, argument) : Real();
    return CellOf<Real>::ofTerms(value, bound, magnitude, bound > 0 ? typical : Real(), terms);
  }

  template <class Real>
  [[gnu::always_inline]] Real typicalOf(const Addends<Real>& all, auto count, auto argument) const {
    Real variance{}, drift{};
#pragma GCC unroll 2
    for (std::size_t a = 0, end = count; a < end; ++a) {
      const CellOf<Real>& term = argument(a);
      const Real others = all.terms - termsOf(a, term);
      const Real carried = step_ * (isOpen_[a] ? term.value : term.magnitude);
      variance +=
          term.typical * term.typical + (all.terms > 2 ? others * carried * carried : Real());
      // A sum of whole numbers is no longer exact once it starts from something else.
      if (isOpen_[a])
        variance += term.bound == 0 ? step_ * term.magnitude * step_ * term.magnitude : Real();
      // What a long sum starts from may make every addition round one way, which its own drift
      // does not show. So that is charged its worst case.
      if (withDrift_) drift += others * real::abs(carried);
    }
    const Real size = real::abs(all.value);
    return real::sqrt(variance + step_ * step_ * size * size) + conversion_ / 2 * size +
           drift / workingSigmas;
  }

  std::size_t count_;
  double step_, exactUpTo_, largest_, largestPartial_, conversion_;
  bool withTypical_, withDrift_;
  std::array<bool, maxArguments> isOpen_{};
  std::array<double, maxArguments> signs_{}, written_{};
};

void evaluateSum(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  combineInLanes(box, out, evaluator.argumentsOf(node, box), WrittenSum(node, evaluator.setting),
                 evaluator.setting.largestOf(node));
  if (node.arguments.size() == 2) restoreTail(node, box, evaluator, out);
}

}  // namespace

const Rule sumRule{.evaluate = evaluateSum,
                   .derivation = [](const Node&) { return sumDerivation; },
                   .hazards = [](const Node&) { return std::vector{Hazard::opposed}; }};

}  // namespace ulpine

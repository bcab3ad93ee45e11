#include "conformance/graph/intervals.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ulpine {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

Interval hull(std::initializer_list<double> ends) {
  if (std::ranges::any_of(ends, [](double end) { return std::isnan(end); }))
    return {-endless, endless};
  return {std::min(ends), std::max(ends)};
}

Interval applied(Operator op, const std::vector<Interval>& arguments) {
  const auto [a, b] = std::pair(arguments.front(), arguments.back());
  const auto at = [=](double x, double y) { return calculate(op, std::array{x, y}); };
  if (op == Operator::select) return hull({arguments[1].low, arguments[1].high, b.low, b.high});
  if (isComparison(op) || op == Operator::both || op == Operator::either ||
      op == Operator::negation)
    return {0, 1};
  if (op == Operator::remainder) return {a.low < 0 ? 1 - b.high : 0, std::min(a.high, b.high - 1)};
  if (op == Operator::abs) return {0, std::max(-a.low, a.high)};
  if (op > Operator::round || (op == Operator::divide && b.low <= 0 && b.high >= 0))
    return {-endless, endless};
  if (arguments.size() == 1) return hull({at(a.low, a.low), at(a.high, a.high)});
  return hull({at(a.low, b.low), at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)});
}

class Survey {
 public:
  Survey(const Formula& formula, const Sizes& sizes, const std::vector<Interval>& values)
      : formula_(formula), sizes_(sizes), indices_(formula.indexExtents.size()) {
    for (const Step& step : formula.steps)
      steps_.push_back(step.kind == Step::Kind::input ? values[step.operand] : of(step));
  }

  std::vector<bool> inside;

 private:
  Interval of(const Step& step) {
    for (std::size_t axis = 0; axis < step.extents.size(); ++axis) {
      if (step.axisIndices[axis] >= 0)
        indices_[step.axisIndices[axis]] = {
            0, step.extents[axis] ? valueAt(*step.extents[axis], sizes_) - 1 : 0};
    }
    bind(step.binders);
    visitPosition(step, step.position);
    const Interval value = of(step.value);
    return step.kind == Step::Kind::whole ? value : Interval{-endless, endless};
  }

  void bind(const std::vector<Binder>& binders) {
    for (const Binder& binder : binders) {
      const double low = binder.from.empty() ? 0 : of(binder.from[0]).low;
      indices_[binder.id] = {low, std::max(low, std::ceil(of(binder.below[0]).high) - 1)};
    }
  }

  void visitPosition(const Step& step, const std::vector<Syntax>& position) {
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const Interval along = of(position[axis]);
      if (step.extents[axis])
        inside.push_back(along.low >= 0 && along.high < valueAt(*step.extents[axis], sizes_));
    }
  }

  Interval of(const Syntax& tree) {
    switch (tree.kind) {
      case Syntax::Kind::number: return {tree.number, tree.number};
      case Syntax::Kind::size: return {double(sizes_[tree.id]), double(sizes_[tree.id])};
      case Syntax::Kind::index: return indices_[tree.id];
      case Syntax::Kind::element:
        visitPosition(formula_.steps[tree.id], tree.arguments);
        return steps_[tree.id];
      case Syntax::Kind::operation:
      case Syntax::Kind::reduction: break;
      default: return {-endless, endless};
    }
    bind(tree.binders);
    std::vector<Interval> arguments;
    arguments.reserve(tree.arguments.size());
    for (const Syntax& argument : tree.arguments) arguments.push_back(of(argument));
    if (tree.kind == Syntax::Kind::reduction)
      return tree.op >= Operator::argmax && tree.op != Operator::nth ? indices_[tree.binders[0].id]
                                                                     : Interval{-endless, endless};
    for (const int side : {0, 1}) {
      // A label is one of the indices, and a length may be one past the last.
      if (isComparison(tree.op) && tree.arguments[side].kind == Syntax::Kind::index)
        inside.push_back(arguments[1 - side].high <=
                         arguments[side].high + (tree.op < Operator::equal));
    }
    return applied(tree.op, arguments);
  }

  const Formula& formula_;
  const Sizes& sizes_;
  std::vector<Interval> indices_, steps_;
};

}  // namespace

double largestIndexIn(std::size_t operand, const Formula& formula, const Sizes& sizes,
                      std::vector<Interval> values) {
  const auto insideUpTo = [&](double high) {
    values[operand] = {0, high};
    return Survey(formula, sizes, values).inside;
  };
  const std::vector<bool> atZero = insideUpTo(0);
  double fits = 0, leaves = 0x1p31;
  if (insideUpTo(leaves) == atZero) return endless;
  while (leaves - fits > 1) {
    const double middle = std::floor((fits + leaves) / 2);
    (insideUpTo(middle) == atZero ? fits : leaves) = middle;
  }
  return fits;
}

}  // namespace ulpine

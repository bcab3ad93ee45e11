#include "conformance/cases/cost.h"

#include <algorithm>

namespace ulpine {
namespace {

/// A multiply-add stays in registers, while an element is made, sent, fetched and judged.
constexpr double ofMultiplyAdd = 1.0 / 16, ofOtherTerm = 1.0 / 4;
/// The first few statements are part of what an element costs.
constexpr int statementsOfAnElement = 12;
constexpr double ofStatement = 1.0 / 5;
/// For an index whose extent only the data says.
constexpr double someLength = 8;

/// Whether no one tensor in it has all of its indices, so that it runs as a matrix product.
bool isMatrixProduct(const Syntax& reduction) {
  const std::size_t indices = freeIndicesOf(reduction.arguments.back()).size();
  const auto isProduct = [](const Syntax& part) { return part.is(Operator::multiply); };
  const auto hasAll = [&](const Syntax& part) {
    return (part.kind == Syntax::Kind::element ||
            (part.kind == Syntax::Kind::operation && part.op >= Operator::abs)) &&
           freeIndicesOf(part).size() == indices;
  };
  return reduction.is(Operator::sum) && anyPart(reduction.arguments.back(), isProduct) &&
         !anyPart(reduction.arguments.back(), hasAll);
}

}  // namespace

Cost::Cost(const Formula& formula) {
  const auto add = [&](std::vector<int> indices, const std::vector<Binder>& binders,
                       double weight) {
    for (const Binder& binder : binders) {
      if (std::ranges::count(indices, binder.id) == 0) indices.push_back(binder.id);
    }
    Loop& loop = loops_.emplace_back(Loop{{}, weight});
    for (const int id : indices) {
      if (formula.indexExtents[id]) loop.extents.push_back(&*formula.indexExtents[id]);
      if (!formula.indexExtents[id]) loop.weight *= someLength;
    }
  };
  formula.forEachTree([&](const Syntax& tree) {
    forEachPart(tree, [&](const Syntax& part) {
      if (part.kind != Syntax::Kind::reduction) return;
      // A running sum or a sort serves all the indices that only say how much of it is wanted.
      const bool shared =
          part.op >= Operator::nth || (part.op <= Operator::product && part.binders.size() == 1 &&
                                       part.binders[0].from.empty());
      add(freeIndicesOf(shared ? part.arguments.back() : part), part.binders,
          isMatrixProduct(part) ? ofMultiplyAdd : ofOtherTerm);
    });
  });
  int statements = 0;
  for (const Step& step : formula.steps) {
    if (!step.binders.empty()) add(freeIndicesOf(step.value), step.binders, ofOtherTerm);
    if (step.kind == Step::Kind::whole && ++statements > statementsOfAnElement)
      add(freeIndicesOf(step.value), {}, ofStatement);
  }
}

double Cost::at(const Sizes& sizes, double largest) const {
  double cost = 0;
  for (const auto& [extents, weight] : loops_) {
    double terms = 1;
    for (const Syntax* extent : extents) terms *= valueAt(*extent, sizes);
    cost += weight * std::max(weight == ofOtherTerm ? terms - largest : terms, 0.0);
  }
  return cost;
}

}  // namespace ulpine

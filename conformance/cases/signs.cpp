#include "conformance/cases/signs.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ulpine {
namespace {

class SignFinder {
 public:
  explicit SignFinder(const Formula& formula)
      : signs{std::vector<Sign>(formula.signature.operands.size()),
              std::vector<Sign>(formula.signature.scalarNames.size())},
        formula_(formula) {
    formula.forEachTree([&](const Syntax& tree) { search(tree); });
  }

  Signs signs;

 private:
  void search(const Syntax& tree) {
    using enum Operator;
    const bool wholePower = tree.is(power) && !anyPart(tree.arguments[1], [](const Syntax& part) {
                              return part.kind == Syntax::Kind::scalar ||
                                     part.kind == Syntax::Kind::element || part.is(divide) ||
                                     part.number != std::floor(part.number);
                            });
    if (tree.is(sqrt)) require(tree.arguments[0], Sign::nonNegative);
    if (tree.is(log) || tree.is(log1p) || (tree.is(power) && !wholePower))
      require(tree.arguments[0], Sign::positive);
    // A scalar that is taken from 1 is a share of something.
    if (tree.is(subtract) && tree.arguments[0].text == "1" &&
        tree.arguments[1].kind == Syntax::Kind::scalar)
      require(tree.arguments[1], Sign::fraction);
    const std::size_t outside = guarded_.size();
    for (const Syntax& argument : tree.arguments) {
      search(argument);
      if (!tree.is(select) || &argument != tree.arguments.data()) continue;
      forEachPart(argument, [&](const Syntax& part) {
        if (part.kind == Syntax::Kind::element) guarded_.push_back(part.id);
      });
    }
    guarded_.resize(outside);
  }

  void require(const Syntax& tree, Sign sign) {
    using enum Operator;
    if (tree.kind == Syntax::Kind::scalar)
      signs.scalars[tree.id] = std::max(signs.scalars[tree.id], sign);
    if (tree.kind == Syntax::Kind::element) {
      if (std::ranges::count(guarded_, tree.id) != 0 || !required_.emplace(tree.id, sign).second)
        return;
      const Step& step = formula_.steps[tree.id];
      if (step.kind != Step::Kind::input) return require(step.value, sign);
      signs.operands[step.operand] = std::max(signs.operands[step.operand], sign);
    }
    if (tree.kind != Syntax::Kind::operation && tree.kind != Syntax::Kind::reduction) return;
    const Syntax &first = tree.arguments.front(), &last = tree.arguments.back();
    if (tree.op == subtract && first.text == "1") return require(last, Sign::fraction);
    if (tree.op == select) return require(tree.arguments[1], sign), require(last, sign);
    if (tree.op == multiply && toText(first) == toText(last)) return;
    if (tree.op == power && std::fmod(last.number, 2) != 0) return require(first, sign);
    const auto isFloor = [](const Syntax& side) {
      return side.kind == Syntax::Kind::number || side.kind == Syntax::Kind::scalar;
    };
    if (tree.op == max && (isFloor(first) || isFloor(last))) return;
    constexpr std::array keepers{add,     multiply, divide,   min,    max,   sum,    mean,
                                 product, largest,  smallest, toTf32, toF16, toBf16, toStored};
    if (std::ranges::count(keepers, tree.op) == 0) return;
    for (const Syntax& argument : tree.arguments) require(argument, sign);
  }

  const Formula& formula_;
  std::vector<int> guarded_;  // The steps that the conditions in force look at.
  std::set<std::pair<int, Sign>> required_;
};

}  // namespace

Signs signsNeededBy(const Formula& formula) { return SignFinder(formula).signs; }

}  // namespace ulpine

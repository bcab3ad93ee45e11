#include "conformance/graph/expression.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "conformance/data/files/names.h"
#include "conformance/graph/functions.h"
#include "conformance/graph/parser.h"

namespace ulpine {
namespace {

void resolveNames(Syntax& tree, const Text& text, const std::vector<std::string>& names,
                  std::set<std::string>& used) {
  if (tree.kind == Syntax::Kind::element || !tree.binders.empty())
    text.refuse(tree.place, "only sizes and scalars can stand here");
  for (Syntax& argument : tree.arguments) resolveNames(argument, text, names, used);
  if (tree.kind == Syntax::Kind::call) resolveCall(tree, text);
  if (tree.kind != Syntax::Kind::name) return;
  if (std::ranges::count(names, tree.text) != 0) {
    tree.kind = Syntax::Kind::size;
    used.insert(tree.text);
  } else if (tree.text == "any" || !resolveConstant(tree)) {
    text.refuse(tree.place, unknownName("name", tree.text, names));
  }
}

}  // namespace

double valueWith(const Syntax& tree, const Variables& variables) {
  if (tree.kind == Syntax::Kind::number) return tree.number;
  if (tree.kind == Syntax::Kind::size) return variables.at(tree.text);
  std::vector<double> values;
  values.reserve(tree.arguments.size());
  for (const Syntax& argument : tree.arguments) values.push_back(valueWith(argument, variables));
  // A scalar is an f32, so `eps == 1e-5` means the f32 nearest to that.
  for (std::size_t side = 0; side < 2 && isComparison(tree.op); ++side) {
    const bool isScalar =
        tree.arguments[side].kind == Syntax::Kind::size && values[side] != std::floor(values[side]);
    if (isScalar && std::abs(values[1 - side]) < 0x1p127)
      values[1 - side] = float(values[1 - side]);
  }
  const double value = calculate(tree.op, values), whole = std::nearbyint(value);
  // log2(8) has to be 3, or its ceiling would be 4.
  const bool rebased = tree.op == Operator::exp ||
                       (tree.op == Operator::divide && tree.arguments[0].is(Operator::log));
  return rebased && std::abs(value - whole) <= 0x1p-44 * std::abs(whole) ? whole : value;
}

Expression::Expression(std::string text, std::string where, const std::vector<std::string>& names)
    : text_(std::move(text)), where_(std::move(where)) {
  try {
    const Text source{text_};
    Parser parser(source);
    tree_ = parser.expression();
    parser.expectEnd();
    resolveNames(tree_, source, names, used_);
  } catch (const TextError& error) {
    throw InputError(fmt::format("{}: in '{:.200}': {}", where_, text_, error.why));
  }
}

double Expression::evaluate(const Variables& variables) const {
  return valueWith(tree_, variables);
}

double Expression::whole(const Variables& variables, double low, double high) const {
  const double value = evaluate(variables);
  if (value == std::floor(value) && low <= value && value <= high) return value;
  std::string at;
  for (const std::string& name : used_) at += fmt::format(" {}={}", name, variables.at(name));
  const std::string advice = low <= value && value <= high
                                 ? "which is not whole: use ceil() or floor(), or add to `requires`"
                                 : fmt::format("which is outside {} to {}", low, high);
  throw InputError(fmt::format("{}: '{}' is {}{}{}, {}", where_, text_, value,
                               at.empty() ? "" : " at", at, advice));
}

}  // namespace ulpine

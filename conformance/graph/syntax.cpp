#include "conformance/graph/syntax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "conformance/data/errors.h"
#include "reference/math/erf.h"
#include "reference/math/functions.h"
#include "reference/math/trigonometry.h"

namespace ulpine {
namespace {

constexpr std::array operatorNames{
    "+",     "-",    "*",       "/",        "%",      "^",     "-",     "<",      "<=",   ">",
    ">=",    "==",   "!=",      "&&",       "||",     "!",     "?",     "min",    "max",  "abs",
    "floor", "ceil", "round",   "sqrt",     "exp",    "expm1", "log",   "log1p",  "tanh", "erf",
    "sin",   "cos",  "sigmoid", "softplus", "tf32",   "f16",   "bf16",  "stored", "sum",  "mean",
    "prod",  "max",  "min",     "argmax",   "argmin", "nth",   "argnth"};
static_assert(operatorNames.size() == std::size_t(Operator::argnth) + 1);

/// By squaring where the exponent is whole, so that small results are exact.
double power(double base, double exponent) {
  if (exponent != std::floor(exponent) || std::abs(exponent) > 1024)
    return reference::exp(exponent * reference::math::log(base));
  double result = 1;
  for (auto rest = unsigned(std::abs(exponent)); rest != 0; rest /= 2, base *= base) {
    if (rest % 2 != 0) result *= base;
  }
  return exponent < 0 ? 1 / result : result;
}

std::string textWithin(const Syntax& part, int precedence) {
  const bool looser = part.kind == Syntax::Kind::operation && precedenceOf(part.op) != 0 &&
                      precedenceOf(part.op) < precedence;
  return looser ? '(' + toText(part) + ')' : toText(part);
}

std::string textOfList(const std::vector<Syntax>& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), toText);
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string textOfOperation(const Syntax& tree) {
  const int level = precedenceOf(tree.op);
  const auto& parts = tree.arguments;
  if (level == 0) return fmt::format("{}({})", nameOf(tree.op), textOfList(parts));
  if (parts.size() == 1) return std::string(nameOf(tree.op)) + textWithin(parts[0], level);
  if (tree.op == Operator::select) {
    return fmt::format("{} ? {} : {}", textWithin(parts[0], level + 1),
                       textWithin(parts[1], level + 1), toText(parts[2]));
  }
  if (tree.op == Operator::power)
    return textWithin(parts[0], level + 1) + '^' + textWithin(parts[1], level);
  return fmt::format("{} {} {}", textWithin(parts[0], level), nameOf(tree.op),
                     textWithin(parts[1], level + 1));
}

}  // namespace

void Text::refuse(Place place, const std::string& why) const {
  const int column = place.line == 1 ? start.column + place.column - 1 : place.column;
  throw TextError(fmt::format("{}:{}:{}", file, start.line + place.line - 1, column), why);
}

Syntax numberSyntax(double value) { return {.text = fmt::format("{}", value), .number = value}; }

Syntax operationSyntax(Operator op, std::vector<Syntax> arguments) {
  const Place place = arguments.front().place;
  return {
      .kind = Syntax::Kind::operation, .op = op, .arguments = std::move(arguments), .place = place};
}

std::string_view nameOf(Operator op) { return operatorNames.at(std::size_t(op)); }

bool isComparison(Operator op) { return Operator::less <= op && op <= Operator::notEqual; }

int precedenceOf(Operator op) {
  switch (op) {
    case Operator::select: return 1;
    case Operator::either: return 2;
    case Operator::both: return 3;
    case Operator::add:
    case Operator::subtract: return 5;
    case Operator::multiply:
    case Operator::divide:
    case Operator::remainder: return 6;
    case Operator::negate:
    case Operator::negation: return 7;
    case Operator::power: return 8;
    default: return isComparison(op) ? 4 : 0;
  }
}

void editEachPart(Syntax& tree, const std::function<void(Syntax&)>& edit) {
  edit(tree);
  for (Syntax& argument : tree.arguments) editEachPart(argument, edit);
  for (Binder& binder : tree.binders) {
    for (Syntax& bound : binder.from) editEachPart(bound, edit);
    for (Syntax& bound : binder.below) editEachPart(bound, edit);
  }
}

void forEachPart(const Syntax& tree, const std::function<void(const Syntax&)>& visit) {
  editEachPart(const_cast<Syntax&>(tree), visit);
}

bool anyPart(const Syntax& tree, const std::function<bool(const Syntax&)>& test) {
  bool found = false;
  forEachPart(tree, [&](const Syntax& part) { found = found || test(part); });
  return found;
}

bool isOfSizes(const Syntax& tree) {
  using enum Syntax::Kind;
  return !anyPart(tree, [](const Syntax& part) {
    return part.kind != number && part.kind != size && part.kind != operation;
  });
}

std::string toText(const Syntax& tree) {
  switch (tree.kind) {
    case Syntax::Kind::element:
      return tree.arguments.empty() ? tree.text
                                    : fmt::format("{}[{}]", tree.text, textOfList(tree.arguments));
    case Syntax::Kind::operation: return textOfOperation(tree);
    case Syntax::Kind::reduction: {
      std::vector<std::string> names(tree.binders.size());
      std::ranges::transform(tree.binders, names.begin(), &Binder::name);
      return fmt::format("{}({} for {})", nameOf(tree.op), textOfList(tree.arguments),
                         fmt::join(names, ", "));
    }
    default: return tree.text;
  }
}

double calculate(Operator op, std::span<const double> arguments) {
  namespace math = reference::math;
  using enum Operator;
  const double a = arguments.front(), b = arguments.back();
  if (op == select) return std::isnan(a) ? a : a != 0 ? arguments[1] : b;
  if (op == both && (a == 0 || b == 0)) return 0;
  if (op == either && (std::abs(a) > 0 || std::abs(b) > 0)) return 1;
  if (std::isnan(a) || std::isnan(b)) return a + b;
  switch (op) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case remainder: return std::fmod(a, b);
    case Operator::power: return ulpine::power(a, b);
    case negate: return -a;
    case less: return a < b;
    case lessEqual: return a <= b;
    case greater: return a > b;
    case greaterEqual: return a >= b;
    case equal: return a == b;
    case notEqual: return a != b;
    case both: return 1;
    case either: return 0;
    case negation: return a == 0;
    case min: return b < a ? b : a;
    case max: return b >= a ? b : a;
    case abs: return std::abs(a);
    case floor: return std::floor(a);
    case ceil: return std::ceil(a);
    case round: return std::nearbyint(a);
    case sqrt: return std::sqrt(a);
    case exp: return reference::exp(a);
    case expm1: return math::expm1(a);
    case log: return math::log(a);
    case log1p: return math::log1p(a);
    case tanh: return math::tanh(a);
    case erf: return math::erf(a);
    case sin: return math::sin(a);
    case cos: return math::cos(a);
    case sigmoid: return math::sigmoid(a);
    case softplus: return std::max(a, 0.0) + math::log1p(reference::exp(-std::abs(a)));
    default: return a;  // A rounding that a kernel may do changes no value.
  }
}

}  // namespace ulpine

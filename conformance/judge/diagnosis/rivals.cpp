#include "conformance/judge/diagnosis/rivals.h"

#include <fmt/format.h>
#include <algorithm>
#include <numbers>
#include <set>

namespace ulpine {
namespace {

using enum Operator;

/// A large formula has thousands, and each costs an evaluation.
constexpr int mostRivals = 1500;

struct Slip {
  Syntax tree;
  std::string kind = "formula-variant";
  /// Empty for "it has NEW in place of OLD".
  std::string text;
  bool ofNorm = false;
};

using Slips = std::vector<Slip>;

Syntax of(Operator op, std::vector<Syntax> arguments) {
  return operationSyntax(op, std::move(arguments));
}

Syntax with(Syntax tree, Operator op) {
  tree.op = op;
  return tree;
}

/// A term or a factor left out.
Slip without(const Syntax& kept, const Syntax& dropped, const Formula& formula) {
  const bool isInput =
      dropped.kind == Syntax::Kind::element && formula.steps[dropped.id].kind == Step::Kind::input;
  if (isInput || dropped.kind == Syntax::Kind::scalar || dropped.kind == Syntax::Kind::size)
    return {kept, "ignored-operand", dropped.text + " is ignored"};
  return {kept, "formula-variant", "it leaves out " + toText(dropped), dropped.is(mean)};
}

void addArithmetic(const Syntax& tree, const Formula& formula, Slips& slips) {
  const bool adds = tree.is(add) || tree.is(subtract),
             multiplies = tree.is(multiply) || tree.is(divide);
  if (!adds && !multiplies && !tree.is(max) && !tree.is(min)) return;
  const Syntax &a = tree.arguments[0], &b = tree.arguments[1];
  slips.push_back(without(a, b, formula));
  if (!tree.is(divide))
    slips.push_back(without(tree.is(subtract) ? of(negate, {b}) : b, a, formula));
  constexpr std::array opposites{add, subtract, multiply, divide, min, max};
  slips.push_back(
      {with(tree, opposites.at((std::ranges::find(opposites, tree.op) - opposites.begin()) ^ 1))});
  if (tree.is(subtract) || tree.is(divide)) slips.push_back({of(tree.op, {b, a})});
}

/// Each of the usual ways to keep a root away from 0.
void addEpsPlaces(const Syntax& tree, Slips& slips) {
  const bool inside = tree.is(sqrt),
             outside = (tree.is(add) || tree.is(max)) && tree.arguments[0].is(sqrt);
  const Syntax& pair = inside ? tree.arguments[0] : tree;
  if (!(inside && (pair.is(add) || pair.is(max))) && !outside) return;
  const Syntax& squares = inside ? pair.arguments[0] : pair.arguments[0].arguments[0];
  const Syntax& eps =
      pair.arguments[1].is(power) ? pair.arguments[1].arguments[0] : pair.arguments[1];
  for (const Operator join : {add, max}) {
    for (const Syntax& form :
         {of(sqrt, {of(join, {squares, eps})}), of(join, {of(sqrt, {squares}), eps})})
      slips.push_back({.tree = form, .ofNorm = true});
  }
}

/// A logarithm times `factor`. That of a sum of exponentials has had their maximum taken off.
Syntax rebased(const Syntax& logarithm, double factor) {
  const Syntax& total = logarithm.arguments[0];
  if (!total.is(sum) || !total.arguments[0].is(exp))
    return of(multiply, {logarithm, numberSyntax(factor)});
  Syntax top = with(total, largest);
  top.arguments = total.arguments[0].arguments;
  return of(add, {top, of(multiply, {of(subtract, {logarithm, top}), numberSyntax(factor)})});
}

void addFunctions(const Syntax& tree, Slips& slips) {
  constexpr std::array<std::pair<Operator, Operator>, 16> neighbours{{{sin, cos},
                                                                      {cos, sin},
                                                                      {floor, ceil},
                                                                      {floor, round},
                                                                      {ceil, floor},
                                                                      {round, floor},
                                                                      {less, lessEqual},
                                                                      {lessEqual, less},
                                                                      {greater, greaterEqual},
                                                                      {greaterEqual, greater},
                                                                      {expm1, exp},
                                                                      {log1p, log},
                                                                      {sigmoid, tanh},
                                                                      {tanh, sigmoid},
                                                                      {largest, smallest},
                                                                      {smallest, largest}}};
  for (const auto& [meant, written] : neighbours) {
    if (tree.is(meant)) slips.push_back({with(tree, written)});
  }
  if (tree.kind != Syntax::Kind::operation) return;
  const Syntax& a = tree.arguments[0];
  for (std::size_t side = 1; tree.op == select && side < 3; ++side)
    slips.push_back({.tree = tree.arguments[side],
                     .text = fmt::format("it takes {} to be always {}", toText(a), side == 1)});
  if (tree.op == abs || tree.op == negate || tree.op == power ||
      (sqrt <= tree.op && tree.op <= softplus))
    slips.push_back({a});
  constexpr double log2e = std::numbers::log2e;
  for (const double factor : {log2e, 1 / log2e, log2e * log2e}) {
    const std::string text =
        fmt::format("{} is {:.6g} times too large: a base is converted wrongly",
                    toText(tree.op == log ? tree : a), factor);
    if (tree.op == log) slips.push_back({.tree = rebased(tree, factor), .text = text});
    if (tree.op == exp)
      slips.push_back({.tree = of(exp, {of(multiply, {a, numberSyntax(factor)})}), .text = text});
  }
  if (tree.op == tanh && a.is(multiply) && a.arguments[1].is(add) &&
      toText(a).find("0.044715") != std::string::npos)
    slips.push_back(
        {.tree = of(erf, {of(divide, {a.arguments[1].arguments[0], of(sqrt, {numberSyntax(2)})})}),
         .text = "it has GELU's form with erf, and not that with tanh"});
  if (tree.op == erf && a.is(divide)) {
    const Syntax& x = a.arguments[0];
    const Syntax cubic =
        of(add, {x, of(multiply, {numberSyntax(0.044715), of(power, {x, numberSyntax(3)})})});
    slips.push_back(
        {.tree = of(tanh, {of(multiply, {numberSyntax(std::sqrt(2 / std::numbers::pi)), cubic})}),
         .text = "it has GELU's form with tanh, and not that with erf"});
  }
}

/// Heads that share a key head may be neighbours, or take turns.
void addGroupings(const Syntax& tree, const Formula& formula, Slips& slips) {
  const bool inRuns = tree.is(floor) && tree.arguments[0].is(divide);
  if (!inRuns && !tree.is(remainder)) return;
  const auto& sides = (inRuns ? tree.arguments[0] : tree).arguments;
  if (sides[0].kind != Syntax::Kind::index || !formula.indexExtents[sides[0].id]) return;
  const Syntax others = sides[1].is(divide)
                            ? sides[1].arguments[1]
                            : of(divide, {*formula.indexExtents[sides[0].id], sides[1]});
  const Syntax rival =
      inRuns ? of(remainder, {sides[0], others}) : of(floor, {of(divide, {sides[0], others})});
  slips.push_back({.tree = rival,
                   .text = fmt::format("it has {} in place of {}: another layout of grouped heads",
                                       toText(rival), toText(tree))});
}

void addReductions(const Syntax& tree, const Formula& formula, Slips& slips) {
  if (tree.kind != Syntax::Kind::reduction) return;
  if (tree.op == sum || tree.op == mean)
    slips.push_back({.tree = with(tree, tree.op == sum ? mean : sum), .ofNorm = true});
  const Binder& binder = tree.binders.front();
  const Syntax& below = binder.below[0];
  if (tree.op == mean && tree.binders.size() == 1)
    slips.push_back(
        {.tree = of(divide, {with(tree, sum),
                             of(max, {of(subtract, {below, numberSyntax(1)}), numberSyntax(1)})}),
         .text = "a mean divides by one less than " + toText(below),
         .ofNorm = true});
  if (isOfSizes(below)) return;
  Syntax shorter = tree;
  shorter.binders[0].below[0] = of(subtract, {below, numberSyntax(1)});
  slips.push_back(
      {shorter, "dropped-terms",
       fmt::format("the last term is lost where {} runs below {}", binder.name, toText(below))});
  if (const auto& extent = formula.indexExtents[binder.id]; extent && !binder.from.empty()) {
    Syntax later = tree;
    later.binders[0].from[0] = of(add, {binder.from[0], numberSyntax(1)});
    slips.push_back({later, "dropped-terms",
                     fmt::format("the first term is lost where {} runs from {}", binder.name,
                                 toText(binder.from[0]))});
  }
}

void addNames(const Syntax& tree, const Formula& formula, Slips& slips) {
  const bool isSize = tree.kind == Syntax::Kind::size;
  if (isSize || tree.kind == Syntax::Kind::scalar) {
    Syntax other = tree;
    other.id = 0;
    for (const std::string& name :
         isSize ? formula.signature.sizeNames : formula.signature.scalarNames) {
      other.text = name;
      if (other.id != tree.id) slips.push_back({other});
      ++other.id;
    }
    for (const Operator step : {add, subtract}) {
      if (isSize) slips.push_back({of(step, {tree, numberSyntax(1)})});
    }
  }
  for (std::size_t axis = 0; tree.kind == Syntax::Kind::element && axis < tree.arguments.size();
       ++axis) {
    if (tree.arguments[axis].kind != Syntax::Kind::index) continue;
    slips.push_back({tree});
    slips.back().tree.arguments[axis] = numberSyntax(0);
  }
}

Slips slipsOf(const Syntax& tree, const Formula& formula) {
  Slips slips;
  addEpsPlaces(tree, slips);
  addArithmetic(tree, formula, slips);
  addFunctions(tree, slips);
  addGroupings(tree, formula, slips);
  addReductions(tree, formula, slips);
  addNames(tree, formula, slips);
  return slips;
}

/// Calls `visit` for each part that gives a value, innermost first. A limit is no such part.
void forEachValue(Syntax& tree, const std::function<void(Syntax&)>& visit) {
  for (Syntax& argument : tree.arguments) forEachValue(argument, visit);
  visit(tree);
}

void forEachValue(Formula& formula, const std::function<void(Syntax&)>& visit) {
  for (Step& step : formula.steps) {
    if (step.kind != Step::Kind::input) forEachValue(step.value, visit);
  }
}

/// A kernel works out once what a formula may write twice, so a slip goes wherever the part is.
std::optional<RivalFormula> findAmongRivals(const Formula& formula, int& allowance,
                                            const std::function<bool(const RivalFormula&)>& fits) {
  Formula scratch = formula;
  std::vector<Syntax> parts;
  std::set<std::string> seen;
  forEachValue(scratch, [&](const Syntax& part) {
    if (part.kind != Syntax::Kind::number && parts.size() < mostRivals &&
        seen.insert(toText(part)).second)
      parts.push_back(part);
  });
  for (const Syntax& part : parts) {
    const std::string old = toText(part);
    const Slips slips = slipsOf(part, formula);
    for (std::size_t i = 0; i < slips.size() && allowance-- > 0; ++i) {
      const auto& [tree, kind, text, ofNorm] = slips[i];
      RivalFormula rival{
          formula, kind,
          text.empty() ? fmt::format("it has {} in place of {}", toText(tree), old) : text, ofNorm};
      forEachValue(rival.formula, [&](Syntax& same) {
        if (same.kind != part.kind || same.op != part.op || toText(same) != old) return;
        if (const Slips own = slipsOf(same, formula); own.size() == slips.size())
          same = own[i].tree;
      });
      if (fits(rival)) return rival;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<RivalFormula> rivalsLosing(const Formula& formula, std::uint64_t count) {
  std::vector<RivalFormula> rivals;
  std::set<std::string> limits;
  const auto limitOf = [](const Syntax& part) {
    return part.kind == Syntax::Kind::reduction ? toText(part.binders[0].below[0]) : "";
  };
  Formula scratch = formula;
  forEachValue(scratch, [&](const Syntax& part) { limits.insert(limitOf(part)); });
  limits.erase("");
  for (const std::string& limit : limits) {
    RivalFormula& rival = rivals.emplace_back(RivalFormula{
        formula, "dropped-terms",
        fmt::format("the last {} of {} terms {} lost", count, limit, count == 1 ? "is" : "are")});
    forEachValue(rival.formula, [&](Syntax& part) {
      if (limitOf(part) == limit)
        part.binders[0].below[0] =
            of(subtract, {part.binders[0].below[0], numberSyntax(double(count))});
    });
  }
  return rivals;
}

std::optional<RivalFormula> findRival(const Formula& formula,
                                      const std::function<bool(const Formula&)>& fits) {
  int allowance = mostRivals;
  std::vector<RivalFormula> ofNorms;
  std::optional<RivalFormula> found =
      findAmongRivals(formula, allowance, [&](const RivalFormula& rival) {
        if (rival.ofNorm) ofNorms.push_back(rival);
        return fits(rival.formula);
      });
  for (auto first = ofNorms.begin(); !found && first != ofNorms.end(); ++first) {
    found = findAmongRivals(first->formula, allowance, [&](const RivalFormula& rival) {
      return rival.ofNorm && fits(rival.formula);
    });
    if (found) found->text = first->text + ", and " + found->text;
  }
  return found;
}

}  // namespace ulpine

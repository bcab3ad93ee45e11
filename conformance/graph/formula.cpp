#include "conformance/graph/formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "conformance/data/files/names.h"
#include "conformance/graph/functions.h"
#include "conformance/graph/parser.h"

namespace ulpine {
namespace {

struct Statement {
  std::string name;
  Place place;
  std::vector<Syntax> position;
  bool adds = false;
  Syntax value;
  std::vector<Binder> binders;
};

std::vector<Statement> parseStatements(const Text& text) {
  Parser parser(text);
  std::vector<Statement> statements;
  while (!parser.atEnd()) {
    if (statements.size() == maxStatements)
      text.refuse(parser.place(), fmt::format("the limit is {} statements", maxStatements));
    Statement& statement = statements.emplace_back();
    statement.place = parser.place();
    statement.name = parser.name("a statement, as in y[i] = x[i]");
    if (parser.take("[")) {
      do {
        statement.position.push_back(parser.expression());
      } while (parser.take(","));
      parser.expect("]");
    }
    statement.adds = parser.take("+=");
    if (!statement.adds && !parser.take("=")) parser.refuse("'=' or '+='");
    statement.value = parser.expression();
    if (parser.take("for")) statement.binders = parser.binders();
    if (!parser.take(";") && !parser.atLineStart()) parser.expectEnd();
  }
  return statements;
}

class Resolver {
 public:
  Resolver(Formula& formula, const std::vector<Statement>& statements)
      : formula_(formula), signature_(formula.signature), text_(formula.text) {
    for (const Statement& statement : statements) assigned_.insert(statement.name);
    for (Operand& operand : signature_.operands) {
      if (operand.role == Operand::Role::input && assigned_.contains(operand.name)) {
        operand.role = Operand::Role::output;
        continue;
      }
      latest_[operand.name] = int(formula.steps.size());
      formula.steps.push_back({.name = operand.name,
                               .operand = int(&operand - signature_.operands.data()),
                               .extents = {operand.extents.begin(), operand.extents.end()}});
    }
  }

  void add(Statement statement) {
    if (isSizeOrScalar(statement.name))
      text_.refuse(
          statement.place,
          fmt::format("'{}' is a size or a scalar, and cannot be assigned", statement.name));
    Step step{.kind = Step::Kind::whole, .name = statement.name, .place = statement.place};
    step.previous = latest_.contains(step.name) ? latest_.at(step.name) : -1;
    shapeTarget(step, statement);
    declareIndices(step, statement);
    if (statement.adds && step.kind == Step::Kind::whole && step.previous >= 0) {
      const Syntax old{.kind = Syntax::Kind::element,
                       .text = step.name,
                       .arguments = statement.position,
                       .place = step.place};
      statement.value = operationSyntax(Operator::add, {old, std::move(statement.value)});
    }
    resolve(step.value = std::move(statement.value));
    for (Syntax& index : step.position = std::move(statement.position)) resolve(index);
    for (Binder& binder : step.binders) settleRange(binder);
    for (std::size_t axis = 0; axis < step.extents.size(); ++axis) {
      if (!step.extents[axis] && step.axisIndices[axis] >= 0)
        step.extents[axis] = formula_.indexExtents[step.axisIndices[axis]];
    }
    scope_.clear();
    measureDepth(step);
    latest_[step.name] = int(formula_.steps.size());
    formula_.steps.push_back(std::move(step));
  }

  /// A tensor or a name that nothing uses is a slip, most often a misspelt output. A name that
  /// starts with _ says that it is none.
  void finish(const Text& signatureText) const {
    std::set<int> used;
    for (const Operand& operand : signature_.operands) {
      if (operand.isWritten()) used.insert(formula_.results.emplace_back(latest_.at(operand.name)));
    }
    formula_.forEachTree([&](const Syntax& tree) {
      forEachPart(tree, [&](const Syntax& part) {
        if (part.kind == Syntax::Kind::element) used.insert(part.id);
      });
    });
    for (const Step& step : formula_.steps) {
      if (step.kind != Step::Kind::whole) used.insert(step.previous);
    }
    for (int id = int(formula_.steps.size()) - 1; id >= 0; --id) {
      const Step& step = formula_.steps[id];
      const bool isInput = step.kind == Step::Kind::input;
      const Operand* operand = step.operand < 0 ? nullptr : &signature_.operands[step.operand];
      if (!operand && step.name.starts_with('_')) continue;
      if (isInput && operand->isWritten() ? latest_.at(step.name) != id : used.contains(id))
        continue;
      if (isInput) {
        signatureText.refuse(
            operand->place,
            fmt::format("the formula {} '{}'",
                        operand->isWritten() ? "never assigns" : "neither assigns nor reads",
                        step.name));
      }
      if (operand)
        text_.refuse(
            step.place,
            fmt::format("this value of '{}' is replaced before anything uses it", step.name));
      text_.refuse(step.place, fmt::format("nothing uses '{}'. If it is an output: {}", step.name,
                                           unknownName("tensor", step.name, operandNames())));
    }
    if (formula_.results.empty()) text_.refuse({}, "it assigns no tensor of the signature");
  }

 private:
  std::vector<std::string> operandNames() const {
    std::vector<std::string> names(signature_.operands.size());
    std::ranges::transform(signature_.operands, names.begin(), &Operand::name);
    return names;
  }

  int depthOf(const Syntax& tree) const {
    int depth = tree.kind == Syntax::Kind::element ? depths_[tree.id] : 0;
    for (const Syntax& argument : tree.arguments) depth = std::max(depth, depthOf(argument));
    return depth + 1;
  }

  void measureDepth(const Step& step) {
    depths_.resize(formula_.steps.size());
    depths_.push_back(
        std::max(depthOf(step.value), step.previous < 0 ? 0 : depths_[step.previous] + 1));
    formula_.depth = std::max(formula_.depth, depths_.back());
    if (formula_.depth > maxDepth)
      text_.refuse(step.place, fmt::format("the limit is a chain of {} operations", maxDepth));
  }

  bool isSizeOrScalar(const std::string& name) const {
    return std::ranges::count(signature_.sizeNames, name) +
               std::ranges::count(signature_.scalarNames, name) !=
           0;
  }

  void requireRank(const std::string& name, std::size_t rank, std::size_t given,
                   Place place) const {
    if (given == rank) return;
    text_.refuse(place, fmt::format("'{}' takes {} {}, not {}", name, rank,
                                    rank == 1 ? "index" : "indices", given));
  }

  /// A tensor of one element may go without its index.
  static void supplyLoneIndex(std::vector<Syntax>& position,
                              const std::vector<std::optional<Syntax>>& extents) {
    const bool single = extents.size() == 1 && extents[0] && extents[0]->text == "1";
    if (position.empty() && single) position.push_back(numberSyntax(0));
  }

  void shapeTarget(Step& step, Statement& statement) const {
    const auto operand = std::ranges::find(signature_.operands, step.name, &Operand::name);
    if (operand != signature_.operands.end()) {
      step.operand = int(operand - signature_.operands.begin());
      step.extents.assign(operand->extents.begin(), operand->extents.end());
    } else {
      step.extents.resize(step.previous < 0 ? statement.position.size()
                                            : formula_.steps[step.previous].extents.size());
    }
    supplyLoneIndex(statement.position, step.extents);
    requireRank(step.name, step.extents.size(), statement.position.size(), step.place);
    if (step.extents.size() > maxRank)
      text_.refuse(step.place, fmt::format("the limit is {} axes", maxRank));
  }

  int bind(const std::string& name, Place place) {
    if (scope_.size() == maxIndices)
      text_.refuse(place, fmt::format("the limit is {} indices at once", maxIndices));
    scope_.emplace_back(name, int(formula_.indexExtents.size()));
    formula_.indexExtents.emplace_back();
    return scope_.back().second;
  }

  std::optional<int> indexNamed(const std::string& name) const {
    const auto found =
        std::find_if(scope_.rbegin(), scope_.rend(), [&](auto& one) { return one.first == name; });
    return found == scope_.rend() ? std::nullopt : std::optional(found->second);
  }

  void bind(Binder& binder) {
    for (Syntax& bound : binder.from) resolve(bound);
    for (Syntax& bound : binder.below) resolve(bound);
    if (indexNamed(binder.name))
      text_.refuse(
          binder.place,
          fmt::format("'{}' is an index here already; give this one another name", binder.name));
    binder.id = bind(binder.name, binder.place);
  }

  /// A name that stands alone on the left is an index, even if a size has that name too.
  void declareIndices(Step& step, Statement& statement) {
    for (std::size_t axis = 0; axis < statement.position.size(); ++axis) {
      const Syntax& index = statement.position[axis];
      const auto said = std::ranges::find(statement.binders, index.text, &Binder::name);
      // Of a new intermediate, `for j < n` gives the extent. Of any other tensor, it takes a part.
      const bool givesExtent = said != statement.binders.end() && step.operand < 0 &&
                               step.previous < 0 && said->from.empty() && !said->below.empty();
      const bool runsOver = index.kind == Syntax::Kind::name && !indexNamed(index.text) &&
                            (said == statement.binders.end() || givesExtent);
      if (runsOver && givesExtent) {
        signature_.resolveSizes(said->below[0], text_);
        step.extents[axis] = said->below[0];
        statement.binders.erase(said);
      }
      step.axisIndices.push_back(runsOver ? bind(index.text, index.place) : -1);
      if (runsOver) formula_.indexExtents.back() = step.extents[axis];
      const bool coversAll =
          index.text == "0" && step.extents[axis] && step.extents[axis]->text == "1";
      if (!runsOver && !coversAll)
        step.kind = statement.adds ? Step::Kind::scatterAdd : Step::Kind::scatter;
    }
    for (Binder& binder : step.binders = std::move(statement.binders)) bind(binder);
    for (const Syntax& index : statement.position) {
      forEachPart(index, [&](const Syntax& part) {
        if (part.kind != Syntax::Kind::name || indexNamed(part.text) || isSizeOrScalar(part.text) ||
            latest_.contains(part.text))
          return;
        step.binders.push_back(
            {.name = part.text, .place = part.place, .id = bind(part.text, part.place)});
      });
    }
    if (step.kind == Step::Kind::whole && !step.binders.empty())
      text_.refuse(step.binders[0].place,
                   fmt::format("'{0}' is not on the left; to add over it, write sum(… for {0})",
                               step.binders[0].name));
    if (statement.adds && step.previous < 0 && step.kind == Step::Kind::whole)
      text_.refuse(
          step.place,
          fmt::format("'{}' has no value to add to: mark it += in the signature, or write =",
                      step.name));
  }

  void settleRange(Binder& binder) {
    std::optional<Syntax>& extent = formula_.indexExtents[binder.id];
    if (!binder.below.empty()) {
      if (isOfSizes(binder.below[0])) extent = binder.below[0];
      return;
    }
    if (!extent) {
      text_.refuse(
          binder.place,
          fmt::format("'{0}' indexes nothing alone, so say how far it runs, as in `for {0} < n`",
                      binder.name));
    }
    if (const auto other = otherExtents_.find(binder.id); other != otherExtents_.end()) {
      text_.refuse(
          other->second.place,
          fmt::format(
              "'{0}' runs over {1} elsewhere, and over {2} here; say which, as in `for {0} < {1}`",
              binder.name, toText(*extent), toText(other->second)));
    }
    binder.below.push_back(*extent);
  }

  void resolveName(Syntax& tree) {
    const auto as = [&](Syntax::Kind kind, const std::vector<std::string>& names) {
      const auto found = std::ranges::find(names, tree.text);
      if (found == names.end()) return false;
      tree.kind = kind;
      tree.id = int(found - names.begin());
      return true;
    };
    if (const auto id = indexNamed(tree.text)) {
      tree.kind = Syntax::Kind::index;
      tree.id = *id;
    } else if (latest_.contains(tree.text) || assigned_.contains(tree.text)) {
      tree.kind = Syntax::Kind::element;
    } else if (!as(Syntax::Kind::size, signature_.sizeNames) &&
               !as(Syntax::Kind::scalar, signature_.scalarNames) && !resolveConstant(tree)) {
      std::vector<std::string> known = signature_.scalarNames;
      known.insert(known.end(), signature_.sizeNames.begin(), signature_.sizeNames.end());
      for (const auto& [name, id] : scope_) known.push_back(name);
      for (const auto& [name, step] : latest_) known.push_back(name);
      text_.refuse(tree.place, unknownName("name", tree.text, known));
    }
  }

  void resolveElement(Syntax& tree) {
    if (!latest_.contains(tree.text)) {
      if (assigned_.contains(tree.text)) {
        text_.refuse(
            tree.place,
            fmt::format(
                "'{}' is read before it is assigned. A tensor that is read and then written is "
                "marked += in the signature, and a recurrence is written as a sum",
                tree.text));
      }
      std::vector<std::string> known;
      known.reserve(latest_.size());
      for (const auto& [name, step] : latest_) known.push_back(name);
      text_.refuse(tree.place, unknownName("tensor", tree.text, known));
    }
    const Step& step = formula_.steps[tree.id = latest_.at(tree.text)];
    if (step.operand >= 0 && signature_.operands[step.operand].fixedType == Type::u64)
      text_.refuse(tree.place, "a formula cannot read u64, whose values binary64 does not hold");
    supplyLoneIndex(tree.arguments, step.extents);
    requireRank(tree.text, step.extents.size(), tree.arguments.size(), tree.place);
    for (std::size_t axis = 0; axis < step.extents.size(); ++axis) {
      const Syntax& index = tree.arguments[axis];
      if (index.kind != Syntax::Kind::index || !step.extents[axis]) continue;
      std::optional<Syntax>& extent = formula_.indexExtents[index.id];
      if (!extent) extent = step.extents[axis];
      if (!areEqualExtents(*extent, *step.extents[axis]))
        otherExtents_.try_emplace(index.id, *step.extents[axis]).first->second.place = index.place;
    }
  }

  void resolve(Syntax& tree) {
    if (tree.kind == Syntax::Kind::name) resolveName(tree);
    // The rank that `nth` takes is outside its loop.
    const bool reduces = !tree.binders.empty();
    for (std::size_t i = 0; i + reduces < tree.arguments.size(); ++i) resolve(tree.arguments[i]);
    if (reduces) {
      for (Binder& binder : tree.binders) bind(binder);
      resolve(tree.arguments.back());
      for (Binder& binder : tree.binders) settleRange(binder);
      scope_.resize(scope_.size() - tree.binders.size());
    }
    if (tree.kind == Syntax::Kind::element) resolveElement(tree);
    if (tree.kind == Syntax::Kind::call) resolveCall(tree, text_);
  }

  Formula& formula_;
  Signature& signature_;
  const Text& text_;
  std::set<std::string> assigned_;
  std::vector<int> depths_;  // For each step.
  /// By a tensor's name, its last step so far.
  std::map<std::string, int> latest_;
  std::vector<std::pair<std::string, int>> scope_;
  /// By an index's id, a second extent that it indexes alone, with the place where it does.
  std::map<int, Syntax> otherExtents_;
};

}  // namespace

Formula::Formula(Signature signature, const Text& signatureText, Text text)
    : signature(std::move(signature)), text(std::move(text)) {
  std::vector<Statement> statements = parseStatements(this->text);
  Resolver resolver(*this, statements);
  for (Statement& statement : statements) resolver.add(std::move(statement));
  resolver.finish(signatureText);
}

void Formula::forEachTree(const std::function<void(const Syntax&)>& visit) const {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::input) continue;
    visit(step.value);
    std::ranges::for_each(step.position, visit);
    for (const Binder& binder : step.binders) {
      std::ranges::for_each(binder.from, visit);
      std::ranges::for_each(binder.below, visit);
    }
  }
}

std::vector<int> freeIndicesOf(const Syntax& tree) {
  std::set<int> used, bound;
  forEachPart(tree, [&](const Syntax& part) {
    if (part.kind == Syntax::Kind::index) used.insert(part.id);
    for (const Binder& binder : part.binders) bound.insert(binder.id);
  });
  std::vector<int> free;
  std::ranges::set_difference(used, bound, std::back_inserter(free));
  return free;
}

}  // namespace ulpine

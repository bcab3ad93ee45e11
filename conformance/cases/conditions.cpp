#include "conformance/cases/conditions.h"

#include <algorithm>
#include <set>

#include "conformance/cases/shapes.h"
#include "conformance/graph/parser.h"

namespace ulpine {
namespace {

/// Past this, alternatives of different conditions meet in turn, and not in every combination.
constexpr std::size_t mostAlternatives = 256;
constexpr double largestSize = 0x1p40;

using Clauses = std::vector<Syntax>;

bool mentions(const Syntax& tree, const std::string& name) {
  return anyPart(tree, [&](const Syntax& part) {
    return part.kind == Syntax::Kind::size && part.text == name;
  });
}

bool mentionsAny(const Syntax& tree, const auto& items) {
  return std::ranges::any_of(items, [&](const auto& item) { return mentions(tree, item.name); });
}

bool holds(const Syntax& clause, const Variables& variables) {
  return std::abs(valueWith(clause, variables)) > 0;
}

std::size_t brokenAmong(const Clauses& clauses, const Variables& variables) {
  return std::ranges::count_if(clauses,
                               [&](const Syntax& clause) { return !holds(clause, variables); });
}

std::vector<Clauses> both(const std::vector<Clauses>& left, const std::vector<Clauses>& right) {
  std::vector<Clauses> joined;
  const std::size_t all = left.size() * right.size();
  const bool inTurn = all > mostAlternatives;
  for (std::size_t i = 0; i < (inTurn ? std::max(left.size(), right.size()) : all); ++i) {
    Clauses& clauses = joined.emplace_back(left[i % left.size()]);
    std::ranges::copy(right[inTurn ? i % right.size() : i / left.size()],
                      std::back_inserter(clauses));
  }
  return joined;
}

std::vector<Clauses> spreadOut(const Syntax& tree) {
  if (!tree.is(Operator::both) && !tree.is(Operator::either)) return {{tree}};
  std::vector<Clauses> left = spreadOut(tree.arguments[0]), right = spreadOut(tree.arguments[1]);
  if (tree.is(Operator::both)) return both(left, right);
  std::ranges::move(right, std::back_inserter(left));
  return left;
}

/// The values of the largest parts of `tree` that do not have `name`.
void addValuesBeside(const Syntax& tree, const std::string& name, const Variables& variables,
                     std::vector<double>& values) {
  if (!mentions(tree, name)) return values.push_back(valueWith(tree, variables));
  for (const Syntax& argument : tree.arguments) addValuesBeside(argument, name, variables, values);
}

/// Where `clause` may start or cease to hold as `name` moves: at those values, and at what two of
/// them make, which solves `heads * dim == 4096` and `past + t <= 8192`.
std::vector<double> edgesOf(const Syntax& clause, const std::string& name,
                            const Variables& variables) {
  std::vector<double> values;
  if (mentions(clause, name)) addValuesBeside(clause, name, variables, values);
  const std::size_t count = std::min<std::size_t>(values.size(), 4);
  for (std::size_t i = 0; i < count * count; ++i) {
    const double a = values[i / count], b = values[i % count];
    if (i / count != i % count) values.insert(values.end(), {a / b, a * b, a - b, a + b});
  }
  return values;
}

}  // namespace

Alternative::Alternative(const Op& op, std::vector<Syntax> clauses, unsigned subgroupSize)
    : op_(op), subgroupSize_(subgroupSize) {
  for (Syntax& clause : clauses)
    (mentionsAny(clause, op.scalars) ? ofScalars_ : ofSizes_).push_back(std::move(clause));
  for (std::size_t axis = 0; axis < op.sizes.size(); ++axis) makeLadder(axis);
}

void Alternative::makeLadder(std::size_t axis) {
  const Size& size = op_.sizes[axis];
  Clauses own;
  std::ranges::copy_if(ofSizes_, std::back_inserter(own), [&](const Syntax& clause) {
    return mentions(clause, size.name) && std::ranges::count_if(op_.sizes, [&](const Size& one) {
                                            return mentions(clause, one.name);
                                          }) == 1;
  });
  Variables variables{{"subgroup_size", subgroupSize_}};
  const auto admits = [&](double value) {
    variables[size.name] = value;
    return value == std::floor(value) && double(size.least) <= value &&
           value <= std::min(double(size.most), largestSize) && brokenAmong(own, variables) == 0;
  };
  const std::vector<std::uint64_t> usual = ladderOf(size);
  std::set<std::uint64_t> values, named;
  std::ranges::copy_if(usual, std::inserter(values, values.end()),
                       [&](std::uint64_t value) { return admits(double(value)); });
  for (const Syntax& clause : own) {
    for (const double edge : edgesOf(clause, size.name, variables)) {
      // It may be a divisor, so the multiples near the usual values are tried too.
      for (std::size_t i = 0; i < usual.size() && edge >= 2; ++i) {
        const double multiple = std::ceil(double(usual[i]) / edge) * edge;
        if (admits(multiple) && (multiple <= double(size.reach) || i == 0))
          values.insert(std::uint64_t(multiple));
      }
      if (admits(edge)) named.insert(std::uint64_t(edge));
      for (const double beside : {std::ceil(edge - 1), std::floor(edge + 1)}) {
        if (admits(beside) && (!admits(edge) || beside <= double(size.reach)))
          (admits(edge) ? values : named).insert(std::uint64_t(beside));
      }
    }
  }
  // What two numbers of a clause make is named only if the clause turns there.
  std::erase_if(named, [&](std::uint64_t value) {
    return admits(double(value) - 1) && admits(double(value) + 1);
  });
  for (const std::uint64_t value : named) {
    if (value <= size.reach || values.empty() ||
        (!admits(double(value) - 1) && !admits(double(value) + 1)))
      values.insert(value);
  }
  ladders_.emplace_back(values.begin(), values.end());
  named_.emplace_back(named.begin(), named.end());
}

Variables Alternative::variablesAt(const Sizes& sizes, std::span<const float> scalars) const {
  Variables variables{{"subgroup_size", subgroupSize_}};
  for (std::size_t i = 0; i < sizes.size(); ++i) variables[op_.sizes[i].name] = double(sizes[i]);
  for (std::size_t i = 0; i < scalars.size(); ++i) variables[op_.scalars[i].name] = scalars[i];
  return variables;
}

bool Alternative::meet(Sizes& sizes, std::optional<std::size_t> pinned) const {
  op_.reconcile(sizes);
  for (std::size_t round = 0; round <= ofSizes_.size() && !ofSizes_.empty(); ++round) {
    Variables variables = variablesAt(sizes);
    const auto broken = std::ranges::find_if(
        ofSizes_, [&](const Syntax& clause) { return !holds(clause, variables); });
    if (broken == ofSizes_.end()) return true;
    // The fewest clauses left broken, and then the least change.
    std::tuple<std::size_t, double, std::size_t, double> best{SIZE_MAX, 0, 0, 0};
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const Size& size = op_.sizes[axis];
      if (axis == pinned || !mentions(*broken, size.name)) continue;
      std::vector<double> values = edgesOf(*broken, size.name, variables);
      values.insert(values.end(), ladders_[axis].begin(), ladders_[axis].end());
      double& value = variables[size.name];
      for (const double tried : values) {
        value = std::floor(tried);
        if (!(double(size.least) <= value && value <= largestSize) || !holds(*broken, variables))
          continue;
        const double ratio = (value + 1) / double(sizes[axis] + 1);
        best = std::min(
            best, {brokenAmong(ofSizes_, variables), std::max(ratio, 1 / ratio), axis, value});
      }
      value = double(sizes[axis]);
    }
    if (std::get<0>(best) == SIZE_MAX) return false;
    sizes[std::get<2>(best)] = std::uint64_t(std::get<3>(best));
    op_.reconcile(sizes);
  }
  return ofSizes_.empty();
}

std::vector<std::pair<std::size_t, float>> Alternative::namedScalars(const Sizes& sizes) const {
  std::vector<std::pair<std::size_t, float>> named;
  const Variables variables =
      ofScalars_.empty() ? Variables() : variablesAt(sizes, op_.usualScalars());
  for (const Syntax& clause : ofScalars_) {
    for (std::size_t i = 0; i < op_.scalars.size(); ++i) {
      for (const double edge : edgesOf(clause, op_.scalars[i].name, variables)) {
        if (std::abs(edge) < 0x1p127) named.emplace_back(i, float(edge));
      }
    }
  }
  return named;
}

bool Alternative::meet(const Sizes& sizes, std::vector<float>& scalars) const {
  if (ofScalars_.empty()) return true;
  const auto broken = [&] { return brokenAmong(ofScalars_, variablesAt(sizes, scalars)); };
  const auto tryAt = [&](std::size_t scalar, float value) {
    const std::size_t before = broken();
    const float old = std::exchange(scalars[scalar], value);
    if (broken() >= before) scalars[scalar] = old;
  };
  const auto named = namedScalars(sizes);
  // Past a strict bound the next number would do, but `eps > 0` does not ask for a subnormal.
  for (const float factor : {1.0F, 1.001F, 0.999F}) {
    for (const auto& [scalar, value] : named) tryAt(scalar, value * factor);
  }
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    for (const double value : {op_.scalars[i].usual, op_.scalars[i].high, op_.scalars[i].low})
      tryAt(i, float(value));
  }
  return broken() == 0;
}

bool Alternative::holdsAt(const Sizes& sizes, std::span<const float> scalars) const {
  if (ofSizes_.empty() && ofScalars_.empty()) return true;
  const Variables variables = variablesAt(sizes, scalars);
  return brokenAmong(ofSizes_, variables) + brokenAmong(ofScalars_, variables) == 0;
}

std::vector<std::string> Alternative::texts() const {
  std::vector<std::string> texts;
  for (const Clauses* clauses : {&ofSizes_, &ofScalars_})
    std::ranges::transform(*clauses, std::back_inserter(texts),
                           [](const Syntax& clause) { return toText(clause); });
  return texts;
}

std::vector<std::string> valuesAssumedBy(const Op& op) {
  const auto names = [](const Syntax& part) {
    return part.is(Operator::either) ||
           (part.is(Operator::equal) && !part.arguments[0].is(Operator::remainder));
  };
  std::vector<std::string> texts;
  for (const Text& condition : op.definition.assumes) {
    if (anyPart(Parser(condition).expression(), names)) texts.push_back(condition.words);
  }
  return texts;
}

Alternatives alternativesOf(const Op& op, const std::vector<std::string>& conditions,
                            unsigned subgroupSize) {
  std::vector<std::string> names{"subgroup_size"};
  std::ranges::transform(op.sizes, std::back_inserter(names), &Size::name);
  std::ranges::transform(op.scalars, std::back_inserter(names), &Scalar::name);
  const auto isRuledOut = [&](const Syntax& clause) {
    return !mentionsAny(clause, op.sizes) && !mentionsAny(clause, op.scalars) &&
           !holds(clause, {{names[0], subgroupSize}});
  };
  std::vector<Clauses> all{{}};
  std::vector<std::string> texts = valuesAssumedBy(op);
  texts.insert(texts.end(), conditions.begin(), conditions.end());
  for (const std::string& condition : texts) {
    try {
      std::vector<Clauses> more = spreadOut(Expression(condition, "", names).tree());
      std::erase_if(
          more, [&](const Clauses& clauses) { return std::ranges::any_of(clauses, isRuledOut); });
      if (!more.empty()) all = both(all, more);
    } catch (const InputError&) {
      continue;  // Such as "tensors aligned to 16 bytes".
    }
  }
  Alternatives alternatives;
  alternatives.reserve(all.size());
  for (Clauses& clauses : all)
    alternatives.push_back(
        std::make_shared<const Alternative>(op, std::move(clauses), subgroupSize));
  return alternatives;
}

}  // namespace ulpine

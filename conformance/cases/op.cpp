#include "conformance/cases/op.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/cases/by_hand.h"
#include "conformance/cases/families/families.h"
#include "conformance/cases/rows.h"
#include "conformance/data/blocks.h"
#include "conformance/data/errors.h"
#include "conformance/oracle/oracle.h"

namespace ulpine {
namespace {

/// Of an integer operand that indexes nothing, and has no range.
constexpr double largestPlainInteger = 100;

double elementsOf(const Operand& operand, const Sizes& sizes) {
  double elements = 1;
  for (const Syntax& extent : operand.extents) elements *= std::max(valueAt(extent, sizes), 0.0);
  return elements;
}

bool isOnlyACondition(const Graph& graph, std::size_t operand) {
  const auto reads = [&](const Edge& edge) {
    const Node& source = edge->kind == Node::Kind::gather ? *edge->arguments[0].node : *edge.node;
    return source.kind == Node::Kind::input && source.id == int(operand);
  };
  return std::ranges::all_of(graph.nodes, [&](const Node* node) {
    if (node->kind == Node::Kind::gather || std::ranges::none_of(node->arguments, reads))
      return true;
    const bool tests = node->op == Operator::select || node->op == Operator::equal ||
                       node->op == Operator::notEqual ||
                       (Operator::both <= node->op && node->op <= Operator::negation);
    return node->kind == Node::Kind::choice && tests && reads(node->arguments[0]);
  });
}

}  // namespace

Families operator+(Families left, const Families& right) {
  for (const Family& family : right) {
    if (std::ranges::count(left, family.name, &Family::name) == 0) left.push_back(family);
  }
  return left;
}

Op::Op(const Definition& whole, Definition identity, Particulars given)
    : name(whole.name),
      identity(std::move(identity)),
      definition(whole),
      particulars(std::move(given)),
      signature_(whole.signature) {
  applyTypes();
  for (const std::string& output : particulars.outputs)
    signature_.operands[operandIndex(output)].role = Operand::Role::output;
  if (particulars.outputs.empty()) {
    formula = std::make_unique<Formula>(signature_, whole.signature, whole.formula);
    signature_ = formula->signature;
    graph = std::make_unique<Graph>(*formula);
    cost_ = Cost(*formula);
  }
  operands = signature_.operands;
  for (const Operand& operand : operands) {
    if (!operand.isWritten() || !operand.isBlock()) continue;
    writesBlocks = true;
    if (blockFormatOf(*operand.fixedType).rule != ScaleRule::searched) continue;
    throw InputError(
        fmt::format("{} cannot be an output in {}: quantisers search for its scales, and no rule "
                    "says which are right",
                    operand.name, nameOf(*operand.fixedType)));
  }
  if (definition.ties != Ties::first && std::ranges::none_of(graph->nodes, &Node::givesAnIndex))
    throw InputError(name + " has no argmax, argmin or argnth for `ties` to apply to");
  leavesChoices = writesBlocks || definition.ties == Ties::any;
  Limits limits(signature_, formula.get(), whole);
  sizes = std::move(limits.sizes);
  scalars = std::move(limits.scalars);
  ranges = std::move(limits.ranges);
  constraints_ = std::move(limits.constraints);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) shortenReach(axis);
  for (const auto& [sizeName, reach] : particulars.reach) {
    Size& size = sizes[sizeIndex(sizeName)];
    if (size.most == UINT64_MAX) size.reach = std::max(std::uint64_t(reach), size.least);
  }
  for (const auto& [scalarName, usual] : particulars.usual) {
    Scalar& scalar = scalars[scalarIndex(scalarName)];
    if (scalar.low <= usual && usual <= scalar.high) scalar.usual = usual;
  }
  const ByHand* byHand = particulars.byHand;
  aims = graph ? Aims(*graph, operands) : byHand->aims;
  families = byHand && byHand->families ? byHand->families(*this) : familiesOf(*this);
}

void Op::applyTypes() {
  for (const auto& [operandName, text] : definition.types) {
    const Type type = typeNamed(text.words, text, {});
    std::size_t index = 0;
    try {
      index = operandIndex(operandName);
    } catch (const InputError& error) {
      text.refuse({}, error.what());
    }
    Operand& operand = signature_.operands[index];
    if (isFloating(type) && !operand.isFloating())
      text.refuse({}, fmt::format("{} holds integers, and cannot be {}", operandName, text.words));
    operand.fixedType = type;
  }
}

Call Op::callIn(Type storage, Sizes values, std::vector<float> scalarValues) const {
  Call call{name, storage, std::move(values), std::move(scalarValues)};
  for (std::size_t i = 0; i < operands.size() && !definition.types.empty(); ++i)
    call.types.push_back(operands[i].typeUnder(storage));
  return call;
}

void Op::shortenReach(std::size_t axis) {
  constexpr double mostWork = 0x1p20;
  const auto leastWorkAt = [&](std::uint64_t value) {
    Sizes least(sizes.size());
    std::ranges::transform(sizes, least.begin(), &Size::least);
    least[axis] = value;
    reconcile(least);
    return work(least);
  };
  Size& size = sizes[axis];
  while (size.most == UINT64_MAX && size.reach / 2 > std::max<std::uint64_t>(size.least, 4) &&
         leastWorkAt(size.reach) > mostWork)
    size.reach = size.reach / 2 + 1;
}

std::size_t Op::unitFamily() const {
  return std::ranges::find(families, "unit scale", &Family::name) - families.begin();
}

bool Op::hasOneShape() const {
  return std::ranges::all_of(sizes, [](const Size& size) { return size.least == size.most; });
}

std::size_t Op::writtenOperand(std::size_t output) const {
  std::size_t at = 0;
  while (!operands.at(at).isWritten() || output-- > 0) ++at;
  return at;
}

bool Op::admits(const Sizes& values) const {
  // A range may narrow what is tried, but a size of 0 has to be allowed.
  const auto isAllowed = [](std::uint64_t value, const Size& size) {
    return value > 0 || size.least == 0;
  };
  return std::ranges::equal(values, sizes, isAllowed) &&
         std::ranges::all_of(constraints_,
                             [&](const Constraint& one) { return one.holdsAt(values); });
}

double Op::elementsAt(const Sizes& values) const {
  double all = 0;
  for (const Operand& operand : operands) all += elementsOf(operand, values);
  return all;
}

double Op::work(const Sizes& values) const {
  double all = 0, largest = 0;
  for (const Operand& operand : operands) {
    const double elements = elementsOf(operand, values);
    all += elements;
    largest = std::max(largest, elements);
  }
  const ByHand* byHand = particulars.byHand;
  if (byHand && byHand->cost) return all + byHand->cost(values);
  return all + (isDeep() ? 3 : 1) * cost_.at(values, largest);  // It is run again with noise.
}

std::vector<Interval> Op::valuesAt(const Sizes& values, std::span<const float> scalarValues) const {
  std::vector<Interval> all;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Interval open = operands[i].isFloating() ? Interval{-infinity, infinity} : Interval{0, 0};
    all.push_back(ranges[i] ? Interval{valueAt(ranges[i]->low, values, scalarValues),
                                       valueAt(ranges[i]->high, values, scalarValues)}
                            : open);
  }
  for (std::size_t i = 0; i < operands.size() && formula; ++i) {
    if (operands[i].isFloating() || ranges[i] || !operands[i].isRead()) continue;
    const double largest = largestIndexIn(i, *formula, values, all);
    const Type type = *operands[i].fixedType;
    const auto [low, high] = limitsOf(type);
    all[i] = largest < infinity            ? Interval{0, std::min(largest, high)}
             : isOnlyACondition(*graph, i) ? Interval{0, 1}
             : bytesOf(type) == 1          ? Interval{low, high}
                                           : Interval{0, largestPlainInteger};
  }
  return all;
}

std::vector<float> Op::usualScalars() const {
  std::vector<float> values(scalars.size());
  std::ranges::transform(scalars, values.begin(),
                         [](const Scalar& scalar) { return float(scalar.usual); });
  return values;
}

const std::optional<Rows>& Op::rows() const {
  std::call_once(rowsFound_, [&] { rows_ = findRows(*this); });
  return rows_;
}

int Op::boundsVersion() const {
  return graph ? boundsVersionOf(*graph) : particulars.byHand->boundsVersion;
}

}  // namespace ulpine

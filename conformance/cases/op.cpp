#include "conformance/cases/op.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <map>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"

namespace ulpine {
namespace {

std::map<std::string, Op, std::less<>>& registry() {
  static std::map<std::string, Op, std::less<>> byName;
  return byName;
}

std::vector<std::string> namesOf(const auto& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

std::size_t indexIn(const auto& items, std::string_view name, const char* kind) {
  const auto found = std::ranges::find_if(items, [&](auto& item) { return item.name == name; });
  if (found == items.end()) throw InputError(unknownName(kind, name, namesOf(items)));
  return found - items.begin();
}

std::uint64_t evaluate(std::string_view extent, const Op& op, const Sizes& values) {
  const std::size_t sign = extent.find_first_of("+/");
  if (sign == std::string_view::npos) {
    return std::isdigit(extent[0]) ? std::stoull(std::string(extent))
                                   : values[op.sizeIndex(extent)];
  }
  const std::uint64_t left = evaluate(extent.substr(0, sign), op, values);
  const std::uint64_t right = evaluate(extent.substr(sign + 1), op, values);
  return extent[sign] == '+' ? left + right : left / right;
}

}  // namespace

Families operator+(Families left, const Families& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::size_t Op::operandIndex(std::string_view operand) const {
  return indexIn(operands, operand, "operand");
}
std::size_t Op::sizeIndex(std::string_view size) const { return indexIn(sizes, size, "size"); }
std::size_t Op::scalarIndex(std::string_view scalar) const {
  return indexIn(scalars, scalar, "scalar");
}

Shape Op::shapeOf(const Operand& operand, const Sizes& values) const {
  Shape shape;
  for (const std::string& extent : operand.extents)
    shape.push_back(evaluate(extent, *this, values));
  return shape;
}

bool Op::admits(const Sizes& values) const {
  const auto reaches = [](std::uint64_t value, const Size& size) { return value >= size.least; };
  if (!std::ranges::equal(values, sizes, reaches)) return false;
  Sizes reconciled = values;
  if (reconcile) reconcile(reconciled);
  return reconciled == values;
}

double Op::work(const Sizes& values) const {
  // A multiply-add stays in registers, while an element is made, sent, fetched and judged.
  double work = arithmetic ? arithmetic(values) / 16 : 0;
  for (const Operand& operand : operands) {
    double elements = 1;
    for (const std::string& extent : operand.extents) {
      elements *= double(evaluate(extent, *this, values));
    }
    work += elements;
  }
  return work;
}

std::string Op::signature() const {
  std::vector<std::string> tensors;
  tensors.reserve(operands.size());
  for (const Operand& operand : operands) {
    tensors.push_back(fmt::format("{}[{}]{}{}{}", operand.name, fmt::join(operand.extents, ","),
                                  operand.fixedType ? " " : "",
                                  operand.fixedType ? nameOf(*operand.fixedType) : "",
                                  operand.role == Operand::Role::updated ? " +=" : ""));
  }
  return fmt::format("{}; {}{}{}", fmt::join(tensors, ", "), fmt::join(namesOf(sizes), ", "),
                     scalars.empty() ? "" : "; ", fmt::join(namesOf(scalars), ", "));
}

Registration::Registration(Op op) {
  const std::string name = op.name;
  registry().emplace(name, std::move(op));
}

std::vector<const Op*> catalogue() {
  std::vector<const Op*> ops;
  for (const auto& [name, op] : registry()) ops.push_back(&op);
  return ops;
}

const Op& opNamed(std::string_view name) {
  if (const auto found = registry().find(name); found != registry().end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [other, op] : registry()) known.push_back(other);
  throw InputError(unknownName("op", name, known));
}

}  // namespace ulpine

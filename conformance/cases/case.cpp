#include "conformance/cases/case.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "conformance/cases/by_hand.h"
#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"

namespace ulpine {
namespace {

/// The most elements in a case: 16 times the embedding table of the smallest GPT-2, and more.
constexpr double mostElements = 0x1p30;

SharedOp admitting(const Op& op, const Call& call) {
  if (!op.admits(call.sizes) || call.scalars.size() != op.scalars.size()) {
    throw InputError(fmt::format("{} takes {}, which sizes [{}] and {} scalars do not fit", op.name,
                                 op.signature(), fmt::join(call.sizes, ", "), call.scalars.size()));
  }
  if (!(op.elementsAt(call.sizes) <= mostElements))
    throw InputError(describeCall(op, call) + " is past the limit of 2^30 elements in a case");
  return op.shared_from_this();
}

Tensor zerosFor(const Operand& operand, const Call& call) {
  return {operand.typeUnder(call.type), operand.shapeAt(call.sizes)};
}

/// A stated range may be all that keeps an index inside. Any other index is checked where it is
/// used.
void requireIndicesInRange(const Case& testCase) {
  const Op& op = *testCase.op;
  const ByHand* byHand = op.particulars.byHand;
  if (byHand && byHand->indicesInRange && !byHand->indicesInRange(testCase))
    throw InputError(
        fmt::format("an index of {} is out of range. {}", op.name, op.particulars.domain));
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (op.operands[i].isFloating() || !op.operands[i].isRead() || !op.formula) continue;
    auto values = op.valuesAt(testCase.call.sizes, testCase.call.scalars);
    if (!op.ranges[i] && largestIndexIn(i, *op.formula, testCase.call.sizes, values) == infinity)
      continue;
    const auto [low, high] = values[i];
    // A formula that tests an index may well take a negative one.
    if (allWithin(testCase.operands[i], op.ranges[i] ? low : -infinity, high)) continue;
    throw InputError(fmt::format("an index of {} is out of range: {} goes from {} to {}", op.name,
                                 op.operands[i].name, low, high));
  }
}

std::string numberAt(const Tensor& tensor, std::size_t index) {
  if (tensor.type() == Type::u64) return fmt::format("{:#x}", tensor.view<std::uint64_t>()[index]);
  if (!isFloating(tensor.type())) return fmt::format("{}", std::int64_t(tensor[index]));
  return fmt::format("{}", float(tensor[index]));
}

/// Whether it is several copies of one number other than 0.
bool isConstant(const Tensor& tensor) {
  if (tensor.size() < 3 || tensor[0] == 0 || isBlock(tensor.type())) return false;
  const auto bytes = tensor.bytes();
  const std::size_t width = bytesOf(tensor.type());
  return sameBytes(bytes.subspan(width), bytes.first(bytes.size() - width));
}

}  // namespace

Case::Case(const Op& of, Call call)
    : op(admitting(of, call)),
      call(of.callIn(call.type, std::move(call.sizes), std::move(call.scalars))) {
  for (const Operand& operand : op->operands) operands.push_back(zerosFor(operand, this->call));
}

Case::Case(const Op& of, Call call, std::vector<Tensor> operands)
    : op(admitting(of, call)),
      call(of.callIn(call.type, std::move(call.sizes), std::move(call.scalars))),
      operands(std::move(operands)) {
  if (this->operands.size() != op->operands.size()) {
    throw InputError(fmt::format("{} takes {}", op->name, op->signature()));
  }
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    const Operand& operand = op->operands[i];
    const Type type = operand.typeUnder(this->call.type);
    const Shape shape = operand.shapeAt(this->call.sizes);
    Tensor& given = this->operands[i];
    if (!operand.isRead() && given.size() == 0) continue;  // An empty output is made below.
    if (isBlock(type) && given.type() == Type::u8 &&
        given.size() == operand.bytesAt(this->call.sizes, type))
      given = given.reshaped({given.size()}).reinterpreted(type).reshaped(shape);
    if (given.type() != type || given.size() != operand.elementsAt(this->call.sizes)) {
      throw InputError(fmt::format("{} should be {}[{}], but is {}[{}]", operand.name, nameOf(type),
                                   fmt::join(shape, ","), nameOf(given.type()),
                                   fmt::join(given.shape(), ",")));
    }
  }
  requireIndicesInRange(*this);
  // Last, so that a small file that claims large sizes is refused before it costs memory.
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    if (this->operands[i].size() == 0) this->operands[i] = zerosFor(op->operands[i], this->call);
  }
}

bool allWithin(const Tensor& tensor, double low, double high) {
  return std::ranges::all_of(tensor.values(), [&](double x) { return low <= x && x <= high; });
}

std::string elementName(const Case& testCase, std::size_t operand, std::size_t index) {
  const Operand& declared = testCase.op->operands[operand];
  Shape position = declared.shapeAt(testCase.call.sizes);
  for (std::size_t axis = position.size(); axis-- > 0;) {
    const std::size_t extent = std::exchange(position[axis], index % position[axis]);
    index /= extent;
  }
  return fmt::format("{}[{}]", declared.name, fmt::join(position, ","));
}

std::string describeCall(const Op& op, const Call& call) {
  std::vector<std::string> parts;
  parts.reserve(call.sizes.size() + call.scalars.size());
  for (std::size_t i = 0; i < call.sizes.size(); ++i) {
    parts.push_back(fmt::format("{}={}", op.sizes[i].name, call.sizes[i]));
  }
  for (std::size_t i = 0; i < call.scalars.size(); ++i) {
    parts.push_back(fmt::format("{}={}", op.scalars[i].name, call.scalars[i]));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string describeCase(const Case& testCase) {
  constexpr std::size_t mostListed = 8;
  std::vector<std::string> listed;
  bool anyZero = false;
  for (std::size_t i = 0; i < testCase.operands.size(); ++i) {
    if (!testCase.op->operands[i].isRead()) continue;
    const Tensor& tensor = testCase.operands[i];
    if (isConstant(tensor)) {
      listed.push_back(
          fmt::format("{}[:] = {}", testCase.op->operands[i].name, numberAt(tensor, 0)));
      continue;
    }
    for (std::size_t at = 0; at < tensor.size() && listed.size() <= mostListed; ++at) {
      anyZero = anyZero || tensor[at] == 0;
      if (tensor[at] != 0)
        listed.push_back(elementName(testCase, i, at) + " = " + numberAt(tensor, at));
    }
  }
  const std::string call = describeCall(*testCase.op, testCase.call);
  if (listed.empty()) return call + ", all zeros";
  if (listed.size() > mostListed) return fmt::format("{}, inputs: {}", call, testCase.family);
  return fmt::format("{}, {}{}", call, anyZero ? "zeros except " : "", fmt::join(listed, ", "));
}

}  // namespace ulpine

#include "conformance/cases/case.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

/// The most elements in a case: 16 times the embedding table of the smallest GPT-2, and more.
constexpr double mostElements = 0x1p30;

const Op& opAdmitting(const Call& call) {
  const Op& op = opNamed(call.op);
  if (!op.admits(call.sizes) || call.scalars.size() != op.scalars.size()) {
    throw InputError(fmt::format("{} takes {}, which sizes [{}] and {} scalars do not fit", op.name,
                                 op.signature(), fmt::join(call.sizes, ", "), call.scalars.size()));
  }
  const double arithmetic = op.arithmetic ? op.arithmetic(call.sizes) / 16 : 0;
  if (!(op.work(call.sizes) - arithmetic <= mostElements)) {
    throw InputError(describeCall(call) + " is past the limit of 2^30 elements in a case");
  }
  return op;
}

Tensor zerosFor(const Operand& operand, const Op& op, const Call& call) {
  return {operand.fixedType.value_or(call.type), op.shapeOf(operand, call.sizes)};
}

std::string numberAt(const Tensor& tensor, std::size_t index) {
  if (tensor.type() == Type::u64) return fmt::format("{:#x}", tensor.view<std::uint64_t>()[index]);
  if (!isFloating(tensor.type())) return fmt::format("{}", std::int64_t(tensor[index]));
  return fmt::format("{}", float(tensor[index]));
}

/// Whether it is several copies of one number other than 0.
bool isConstant(const Tensor& tensor) {
  if (tensor.size() < 3 || tensor[0] == 0) return false;
  const auto bytes = tensor.bytes();
  const std::size_t width = bytesOf(tensor.type());
  return std::ranges::equal(bytes.subspan(width), bytes.first(bytes.size() - width));
}

}  // namespace

Case::Case(Call call) : op(&opAdmitting(call)), call(std::move(call)) {
  for (const Operand& operand : op->operands)
    operands.push_back(zerosFor(operand, *op, this->call));
}

Case::Case(Call call, std::vector<Tensor> operands)
    : op(&opAdmitting(call)), call(std::move(call)), operands(std::move(operands)) {
  if (this->operands.size() != op->operands.size()) {
    throw InputError(fmt::format("{} takes {}", op->name, op->signature()));
  }
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    const Operand& operand = op->operands[i];
    const Type type = operand.fixedType.value_or(this->call.type);
    const Shape shape = op->shapeOf(operand, this->call.sizes);
    std::size_t size = 1;
    for (const std::size_t extent : shape) size *= extent;
    const Tensor& given = this->operands[i];
    if (!operand.isRead() && given.size() == 0) continue;  // An empty output is made below.
    if (given.type() != type || given.size() != size) {
      throw InputError(fmt::format("{} should be {}[{}], but is {}[{}]", operand.name, nameOf(type),
                                   fmt::join(shape, ","), nameOf(given.type()),
                                   fmt::join(given.shape(), ",")));
    }
  }
  if (op->indicesInRange && !op->indicesInRange(*this)) {
    throw InputError(fmt::format("an index of {} is out of range. {}", op->name, op->domain));
  }
  // Last, so that a small file that claims large sizes is refused before it costs memory.
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    if (this->operands[i].size() == 0)
      this->operands[i] = zerosFor(op->operands[i], *op, this->call);
  }
}

bool allWithin(const Tensor& tensor, double low, double high) {
  return std::ranges::all_of(tensor.values(), [&](double x) { return low <= x && x <= high; });
}

std::string elementName(const Case& subject, std::size_t operand, std::size_t index) {
  const Operand& declared = subject.op->operands[operand];
  Shape position = subject.op->shapeOf(declared, subject.call.sizes);
  for (std::size_t axis = position.size(); axis-- > 0;) {
    const std::size_t extent = std::exchange(position[axis], index % position[axis]);
    index /= extent;
  }
  return fmt::format("{}[{}]", declared.name, fmt::join(position, ","));
}

std::string describeCall(const Call& call) {
  const Op& op = opNamed(call.op);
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

std::string describeCase(const Case& subject) {
  constexpr std::size_t mostListed = 8;
  std::vector<std::string> listed;
  bool anyZero = false;
  for (std::size_t i = 0; i < subject.operands.size(); ++i) {
    if (!subject.op->operands[i].isRead()) continue;
    const Tensor& tensor = subject.operands[i];
    if (isConstant(tensor)) {
      listed.push_back(
          fmt::format("{}[:] = {}", subject.op->operands[i].name, numberAt(tensor, 0)));
      continue;
    }
    for (std::size_t at = 0; at < tensor.size() && listed.size() <= mostListed; ++at) {
      anyZero = anyZero || tensor[at] == 0;
      if (tensor[at] != 0)
        listed.push_back(elementName(subject, i, at) + " = " + numberAt(tensor, at));
    }
  }
  const std::string call = describeCall(subject.call);
  if (listed.empty()) return call + ", all zeros";
  if (listed.size() > mostListed) return fmt::format("{}, inputs: {}", call, subject.family);
  return fmt::format("{}, {}{}", call, anyZero ? "zeros except " : "", fmt::join(listed, ", "));
}

}  // namespace ulpine

// Cooperative matrices, of any shape. Each lane holds its share as an array, so all but their
// loads, stores and products are instructions like any other.
#include <fmt/core.h>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

constexpr Bits useAsB = 1, columnMajor = 1, mostRows = 256;

}  // namespace

void Translator::declareMatrix(const Instruction& instruction, Type& type) {
  const Type& element = typeOf(instruction.operands.at(0));
  const Bits rows = constantOperand(instruction, 2), columns = constantOperand(instruction, 3);
  if (scopeOperand(instruction, 1) != Scope::subgroup) lacks("cooperative matrices of a workgroup");
  if (rows == 0 || columns == 0 || !element.parts.empty() || element.scalars != 1)
    malformed("a cooperative matrix is empty, or not of numbers");
  if (rows > mostRows || columns > mostRows || element.number.width == 64)
    lacks(fmt::format("a cooperative matrix of {} × {} numbers of {} bits", rows, columns,
                      element.number.width));
  if (rows * columns % code.subgroupSize != 0)
    code.subgroupMisfit = "its cooperative matrices do not divide among so many lanes";
  hasMatrices_ = true;
  type.number = element.number;
  type.parts = {&element};
  type.length = type.scalars = (rows * columns + code.subgroupSize - 1) / code.subgroupSize;
  type.matrix = {std::uint32_t(rows), std::uint32_t(columns),
                 constantOperand(instruction, 4) == useAsB, element.number};
}

std::vector<Pointer> Translator::elementsOf(const Instruction& instruction, std::size_t at,
                                            const Type& type) {
  using namespace spv;
  const Matrix& matrix = type.matrix;
  if (matrix.rows == 0) malformed("what is loaded or stored is no cooperative matrix");
  const Bits layout = constantOperand(instruction, at);
  if (layout > columnMajor) lacks("a vendor's layout of cooperative matrices");
  Pointer start = pointerOf(instruction.operands[0]);
  const std::uint64_t unit = start.cursor.type->bytes, bytes = matrix.number.bytes();
  const Scalar stride = resized(scalarOperand(instruction, at + 1), word);

  // VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986. A shared variable is taken to be aligned.
  const std::uint64_t run = bytes * (layout == columnMajor ? matrix.rows : matrix.columns);
  const Scalar address = addressOf(start), gap = apply(OpIMul, stride, unit);
  emit({.kind = Step::Kind::cooperate,
        .in = {address.slot, gap.slot},
        .detail = std::uint32_t(std::min<std::uint64_t>(16, run))});

  const Scalar lane = builtIn(BuiltInSubgroupLocalInvocationId);
  const Scalar scrambled =
      apply(OpBitwiseAnd,
            apply(OpIAdd, apply(OpIMul, lane, Matrix::scrambleFactor), Matrix::scrambleOffset),
            code.subgroupSize - 1);
  start.cursor.type = &type.partAt(0);
  start.place.path = start.place.path.substr(0, start.place.path.find('['));
  std::vector<Pointer> elements(type.length, start);
  for (std::uint64_t i = 0; i < type.length; ++i) {
    const Scalar dealt = apply(OpIAdd, scrambled, i * code.subgroupSize);
    const Bits dealtRun = matrix.byColumns ? matrix.rows : matrix.columns;
    Scalar across = apply(OpUDiv, dealt, dealtRun), along = apply(OpUMod, dealt, dealtRun);
    if (matrix.byColumns != (layout == columnMajor)) std::swap(across, along);
    std::vector<Index>& indices = elements[i].place.indices;
    indices.push_back({apply(OpIMul, across, stride).slot, word, unit, Index::unbounded});
    indices.push_back({along.slot, word, bytes, Index::unbounded});
  }
  return elements;
}

bool Translator::translateMatrix(const Instruction& instruction) {
  const Words& words = instruction.operands;
  Value value;
  switch (unsigned(instruction.op)) {
    case newer::OpCooperativeMatrixLengthKHR:
      value = {constant(word, typeOf(words.at(0)).length)};
      break;
    case newer::OpCooperativeMatrixLoadKHR:
      for (const Pointer& element : elementsOf(instruction, 1, typeOf(instruction.type)))
        value.push_back(load(element, accessTo(element, instruction, 3)).at(0));
      break;
    case newer::OpCooperativeMatrixStoreKHR: {
      value = operand(instruction, 1);
      std::size_t i = 0;
      for (const Pointer& element : elementsOf(instruction, 2, *entityOf(words[1]).type))
        store(element, accessTo(element, instruction, 4), {value.at(i++)});
      return true;
    }
    case newer::OpCooperativeMatrixMulAddKHR: {
      // The flags say which of the four are signed, and then whether the sum saturates.
      const std::uint32_t flags = words.size() > 3 ? words[3] : 0;
      const Type& type = typeOf(instruction.type);
      value = scalarsOf(type);
      for (Scalar& scalar : value) scalar.slot = newSlots();
      std::array<Matrix, 4> four;
      for (std::size_t i = 0; i < four.size(); ++i) {
        four[i] = (i < 3 ? *entityOf(words.at(i)).type : type).matrix;
        four[i].isSigned = (flags >> i & 1) != 0;
        for (const Scalar scalar : i < 3 ? operand(instruction, i) : value)
          four[i].slots.push_back(scalar.slot);
        if (four[i].rows == 0 || four[i].number.isFloat() != type.number.isFloat())
          malformed("the operands of a product are not cooperative matrices of one kind");
      }
      const auto& [a, b, c, result] = four;
      if (a.columns != b.rows || a.rows != c.rows || b.columns != c.columns ||
          c.rows != result.rows || c.columns != result.columns)
        malformed("the shapes of a product's cooperative matrices do not agree");
      code.products.push_back({a, b, c, result, (flags >> 4 & 1) != 0});
      emit({.kind = Step::Kind::multiply, .detail = std::uint32_t(code.products.size() - 1)});
      break;
    }
    default: return false;
  }
  define(instruction, std::move(value));
  return true;
}

}  // namespace ulpine::simulator

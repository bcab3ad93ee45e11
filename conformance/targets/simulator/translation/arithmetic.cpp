// The core instructions that make a value from values.
#include <utility>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

/// `count` scalars from `first`, `stride` apart.
Value sliceOf(const Value& value, std::uint64_t first, std::uint64_t count,
              std::uint64_t stride = 1) {
  Value slice;
  for (std::uint64_t i = 0; i < count; ++i) slice.push_back(value.at(first + i * stride));
  return slice;
}

Value joined(Value left, const Value& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// Where the part that `path` leads to starts among the scalars.
std::uint64_t startOf(const Type* type, std::span<const std::uint32_t> path) {
  std::uint64_t start = 0;
  for (const std::uint32_t index : path) {
    start += type->scalarsBefore(index);
    type = &type->partAt(index);
  }
  return start;
}

}  // namespace

Value Translator::componentwise(const Instruction& instruction, std::size_t firstOperand,
                                const std::function<Scalar(Scalar, Scalar, Scalar)>& function) {
  std::array<Value, 3> in{Value(1), Value(1), Value(1)};
  std::size_t count = 0;
  for (std::size_t i = 0; firstOperand + i < instruction.operands.size(); ++i)
    count = std::max(count, (in.at(i) = operand(instruction, firstOperand + i)).size());
  spend(count);
  Value out;
  while (out.size() < count) {
    const auto pick = [&](const Value& value) {
      return value.at(value.size() == 1 ? 0 : out.size());
    };
    out.push_back(function(pick(in[0]), pick(in[1]), pick(in[2])));
  }
  return out;
}

std::optional<Value> Translator::translateComposite(const Instruction& instruction) {
  const Words& words = instruction.operands;
  const auto resultType = [&]() -> const Type& { return typeOf(instruction.type); };
  Value value;
  switch (unsigned(instruction.op)) {
    case spv::OpCopyLogical:
    case spv::OpExpectKHR: return operand(instruction, 0);
    case spv::OpCompositeConstruct:
      if (resultType().op != newer::OpTypeCooperativeMatrixKHR) {
        for (const Id part : words) value = joined(std::move(value), valueOf(part));
        return value;
      }
      [[fallthrough]];
    case newer::OpCompositeConstructReplicateEXT:
      spend(resultType().length);
      for (std::uint64_t i = 0; i < resultType().length; ++i)
        value = joined(std::move(value), operand(instruction, 0));
      return value;
    case spv::OpCompositeExtract: {
      const std::uint64_t start = startOf(entityOf(words.at(0)).type, std::span(words).subspan(1));
      return sliceOf(operand(instruction, 0), start, resultType().scalars);
    }
    case spv::OpCompositeInsert: {
      value = operand(instruction, 1);
      std::uint64_t at = startOf(&resultType(), std::span(words).subspan(2));
      for (const Scalar scalar : operand(instruction, 0)) value.at(at++) = scalar;
      return value;
    }
    case spv::OpVectorShuffle: {
      value = operand(instruction, 0);
      const Value both = joined(std::exchange(value, {}), operand(instruction, 1));
      for (const std::uint32_t index : std::span(words).subspan(2))
        value.push_back(index == UINT32_MAX ? undefinedScalar() : both.at(index));
      return value;
    }
    case spv::OpVectorExtractDynamic: {
      const Scalar index = scalarOperand(instruction, 1);
      Scalar chosen{undefinedScalar().slot, resultType().number};
      Bits i = 0;
      for (const Scalar scalar : operand(instruction, 0))
        chosen = select(test(spv::OpIEqual, index, i++), scalar, chosen);
      return Value{chosen};
    }
    case spv::OpVectorInsertDynamic: {
      const Scalar part = scalarOperand(instruction, 1), index = scalarOperand(instruction, 2);
      for (const Scalar scalar : operand(instruction, 0))
        value.push_back(select(test(spv::OpIEqual, index, value.size()), part, scalar));
      return value;
    }
    case spv::OpTranspose:
      for (std::uint64_t row = 0; row < resultType().length; ++row) {
        value =
            joined(std::move(value), sliceOf(operand(instruction, 0), row,
                                             resultType().partAt(0).length, resultType().length));
      }
      return value;
    default: return std::nullopt;
  }
}

Scalar Translator::dot(const Value& a, const Value& b) {
  spend(a.size());
  Value products;
  for (std::size_t i = 0; i < a.size(); ++i) products.push_back(apply(spv::OpFMul, a[i], b.at(i)));
  return folded(spv::OpFAdd, products);
}

// [rows, depth] × [depth, columns], each by columns. A vector is a matrix of one row or one column.
Value Translator::matrixProduct(const Instruction& instruction) {
  const Value a = operand(instruction, 0), b = operand(instruction, 1);
  const std::uint64_t depth =
      instruction.op == spv::OpOuterProduct ? 1 : entityOf(instruction.operands[0]).type->length;
  if (depth == 0) malformed("a scalar stands for a matrix");
  const std::uint64_t rows = a.size() / depth, columns = b.size() / depth;
  Value product;
  for (std::uint64_t i = 0; i < rows * columns; ++i)
    product.push_back(dot(sliceOf(a, i % rows, depth, rows), sliceOf(b, i / rows * depth, depth)));
  return product;
}

// In 64 bits, which hold any sum that SPIR-V defines a saturated result for.
Scalar Translator::integerDot(const Instruction& instruction) {
  const unsigned form = instruction.op - spv::OpSDot;  // S, U and SU, and then each saturating.
  const bool firstSigned = form % 3 != 1, secondSigned = form % 3 == 0, saturates = form >= 3;
  const Number result = typeOf(instruction.type).number, wide = saturates ? doubleWord : result;
  if (saturates && result.width == 64) lacks("a saturating dot product in 64 bits");
  Value a = operand(instruction, 0), b = operand(instruction, 1), terms;
  if (a.size() == 1) {
    a = recast(a, {8});
    b = recast(b, {8});
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Scalar left = resized(a[i], wide, firstSigned);
    terms.push_back(apply(spv::OpIMul, left, resized(b.at(i), wide, secondSigned)));
  }
  if (!saturates) return folded(spv::OpIAdd, terms);
  terms.push_back(resized(scalarOperand(instruction, 2), wide, firstSigned));
  const Scalar sum = folded(spv::OpIAdd, terms);
  if (!firstSigned) return resized(apply(GLSLstd450UMin, sum, result.mask()), result);
  const Scalar raised = apply(GLSLstd450SMax, sum, -result.signBit());
  return resized(apply(GLSLstd450SMin, raised, result.signBit() - 1), result);
}

// A field that passes the end of its word makes a shift that is undefined too.
Value Translator::bitField(const Instruction& instruction) {
  const bool inserts = instruction.op == spv::OpBitFieldInsert;
  const Scalar offset = resized(scalarOperand(instruction, inserts ? 2 : 1), word),
               count = resized(scalarOperand(instruction, inserts ? 3 : 2), word);
  const Number number = typeOf(instruction.type).number;
  const Scalar spare = apply(spv::OpISub, constant(word, number.width), count),
               above = apply(spv::OpISub, spare, offset), empty = test(spv::OpIEqual, count, 0);
  const auto field = [&](Scalar bits, spv::Op down, Scalar by) {
    const Scalar top = apply(spv::OpShiftLeftLogical, bits, inserts ? spare : above);
    return select(empty, constant(number, 0), apply(down, top, by));
  };
  Value value = operand(instruction, 0);
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (!inserts) {
      const bool withSign = instruction.op == spv::OpBitFieldSExtract;
      value[i] =
          field(value[i], withSign ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, spare);
      continue;
    }
    const Scalar mask = field(constant(number, ~Bits(0)), spv::OpShiftRightLogical, above);
    const Scalar kept = apply(spv::OpBitwiseAnd, value[i], apply(spv::OpNot, mask));
    value[i] = apply(spv::OpBitwiseOr, kept,
                     field(operand(instruction, 1).at(i), spv::OpShiftRightLogical, above));
  }
  return value;
}

std::optional<Value> Translator::translateArithmetic(const Instruction& instruction) {
  using namespace spv;
  if (instruction.type == 0) return std::nullopt;
  const Op op = instruction.op;
  Number result = typeOf(instruction.type).number;
  const auto each = [&](Op scalarOp) {
    return componentwise(instruction, 0, [&](Scalar a, Scalar b, Scalar c) {
      return compute(scalarOp, scalarOp == OpSelect ? b.number : result, a, b, c);
    });
  };
  const auto eachPair = [&](const std::function<Scalar(Scalar, Scalar)>& function) {
    return componentwise(instruction, 0,
                         [&](Scalar a, Scalar b, Scalar) { return function(a, b); });
  };
  switch (op) {
    case OpBitcast: return recast(operand(instruction, 0), result);
    case OpConvertPtrToU:
    case OpConvertUToPtr: return each(OpUConvert);
    case OpPtrEqual: return each(OpIEqual);
    case OpPtrNotEqual: return each(OpINotEqual);
    case OpAny: return Value{folded(OpLogicalOr, operand(instruction, 0))};
    case OpAll: return Value{folded(OpLogicalAnd, operand(instruction, 0))};
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return each(OpFMul);
    case OpDot: return Value{dot(operand(instruction, 0), operand(instruction, 1))};
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix:
    case OpOuterProduct: return matrixProduct(instruction);
    case OpSDot:
    case OpUDot:
    case OpSUDot:
    case OpSDotAccSat:
    case OpUDotAccSat:
    case OpSUDotAccSat: return Value{integerDot(instruction)};
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return bitField(instruction);
    case OpIAddCarry:
    case OpISubBorrow:
    case OpUMulExtended:
    case OpSMulExtended: {
      result = scalarOperand(instruction, 0).number;
      Value low = each(op == OpIAddCarry ? OpIAdd : op == OpISubBorrow ? OpISub : OpIMul);
      return joined(std::move(low), eachPair([&](Scalar a, Scalar b) {
                      if (op == OpIAddCarry) return test(OpULessThan, apply(OpNot, a), b);
                      return op == OpISubBorrow ? test(OpULessThan, a, b) : apply(op, a, b);
                    }));
    }
    case OpFConvert:
      if (const auto mode = module_.decoration(instruction.result, DecorationFPRoundingMode)) {
        if (*mode > FPRoundingModeRTZ) lacks("rounding up or down");
        result.truncates = *mode == FPRoundingModeRTZ;
      }
      break;
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic:
      if (!settings_.fromWgsl) break;
      return eachPair([&](Scalar a, Scalar b) {
        return apply(op, a, apply(OpBitwiseAnd, b, a.number.width - 1));
      });
    case OpSRem:
      if (!settings_.fromWgsl) break;
      return eachPair([&](Scalar a, Scalar b) {
        return apply(OpISub, a, apply(OpIMul, apply(OpSDiv, a, b), b));
      });
    default: break;
  }
  if (!findOperation(op)) return std::nullopt;
  if (instruction.operands.size() != findOperation(op)->arity) malformed("an operand is missing");
  return each(op);
}

}  // namespace ulpine::simulator

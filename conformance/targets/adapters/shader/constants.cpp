#include "conformance/targets/adapters/shader/constants.h"

#include <memory>

namespace ulpine::shader {
namespace {

using namespace spv;

/// A scalar of `width` bits, or a composite of `parts`. Null stands for an undefined value.
struct Constant;
using Known = std::shared_ptr<const Constant>;
struct Constant {
  std::uint64_t bits = 0;
  unsigned width = 64;
  std::vector<Known> parts;

  std::int64_t withSign() const { return std::int64_t(bits << (64 - width)) >> (64 - width); }
};

Known scalar(std::uint64_t bits, unsigned width) {
  return std::make_shared<Constant>(Constant{bits << (64 - width) >> (64 - width), width});
}
Known composite(std::vector<Known> parts) {
  return std::make_shared<Constant>(Constant{.parts = std::move(parts)});
}

/// A scalar is each of its own parts, which serves for a null composite and for OpSelect's test.
Known partOf(const Known& whole, std::size_t index) {
  if (!whole || whole->parts.empty()) return whole;
  return index < whole->parts.size() ? whole->parts[index] : nullptr;
}

std::optional<std::uint64_t> divide(spv::Op op, const Constant& a, const Constant& b) {
  const std::int64_t x = a.withSign(), y = b.withSign();
  if (y == 0) return std::nullopt;
  if (op == OpUDiv) return a.bits / b.bits;
  if (op == OpUMod) return a.bits % b.bits;
  if (y == -1) return op == OpSDiv ? -a.bits : 0;  // The least integer's quotient would trap.
  if (op == OpSDiv) return x / y;
  const std::int64_t remainder = x % y;
  return op == OpSMod && remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/// An operation of one operand ignores `b`.
std::optional<std::uint64_t> apply(spv::Op op, const Constant& a, const Constant& b) {
  const bool shifts = b.bits < a.width;
  switch (op) {
    case OpUConvert: return a.bits;
    case OpSConvert: return a.withSign();
    case OpSNegate: return -a.bits;
    case OpNot:
    case OpLogicalNot: return ~a.bits;
    case OpIAdd: return a.bits + b.bits;
    case OpISub: return a.bits - b.bits;
    case OpIMul: return a.bits * b.bits;
    case OpUDiv:
    case OpUMod:
    case OpSDiv:
    case OpSRem:
    case OpSMod: return divide(op, a, b);
    case OpShiftLeftLogical: return shifts ? a.bits << b.bits : 0;
    case OpShiftRightLogical: return shifts ? a.bits >> b.bits : 0;
    case OpShiftRightArithmetic: return shifts ? a.withSign() >> b.bits : 0;
    case OpBitwiseAnd:
    case OpLogicalAnd: return a.bits & b.bits;
    case OpBitwiseOr:
    case OpLogicalOr: return a.bits | b.bits;
    case OpBitwiseXor: return a.bits ^ b.bits;
    case OpIEqual:
    case OpLogicalEqual: return a.bits == b.bits;
    case OpINotEqual:
    case OpLogicalNotEqual: return a.bits != b.bits;
    case OpULessThan: return a.bits < b.bits;
    case OpUGreaterThan: return a.bits > b.bits;
    case OpULessThanEqual: return a.bits <= b.bits;
    case OpUGreaterThanEqual: return a.bits >= b.bits;
    case OpSLessThan: return a.withSign() < b.withSign();
    case OpSGreaterThan: return a.withSign() > b.withSign();
    case OpSLessThanEqual: return a.withSign() <= b.withSign();
    case OpSGreaterThanEqual: return a.withSign() >= b.withSign();
    default: return std::nullopt;  // Those on floats, from which no integer can come.
  }
}

Known inserted(const Known& part, const Known& whole, std::span<const std::uint32_t> path) {
  if (path.empty()) return part;
  if (!whole || path.front() >= whole->parts.size()) return nullptr;
  std::vector<Known> parts = whole->parts;
  parts[path.front()] = inserted(part, parts[path.front()], path.subspan(1));
  return composite(std::move(parts));
}

class Evaluator {
 public:
  Evaluator(const Module& module, const Overrides& overrides)
      : module_(module), overrides_(overrides) {}

  Known valueOf(Id id) {
    if (!known_.try_emplace(id).second) return known_.at(id);
    return known_.at(id) = evaluate(module_.definitionOf(id));
  }

 private:
  /// Of a scalar type, or of a vector's components.
  unsigned widthOf(Id id) const {
    const Instruction& type = module_.definitionOf(id);
    if (type.op == OpTypeVector) return widthOf(type.ids[0]);
    return type.op == OpTypeInt || type.op == OpTypeFloat ? type.operands[0] : 1;
  }

  /// 0 unless the type is a vector.
  std::size_t lanesOf(Id id) const {
    const Instruction& type = module_.definitionOf(id);
    return type.op == OpTypeVector ? type.operands[1] : 0;
  }

  Known evaluate(const Instruction& constant) {
    const Words& words = constant.operands;
    const auto literal = [&](std::uint64_t bits) {
      const auto number = module_.decoration(constant.result, DecorationSpecId);
      const unsigned width = widthOf(constant.type);
      if (number && overrides_.contains(*number)) bits = overrides_.at(*number);
      return scalar(width == 1 ? bits != 0 : bits, width);
    };
    std::vector<Known> parts;
    switch (constant.op) {
      case OpConstant:
      case OpSpecConstant:
        return literal(words[0] | (words.size() > 1 ? std::uint64_t(words[1]) << 32 : 0));
      case OpConstantTrue:
      case OpSpecConstantTrue: return literal(1);
      case OpConstantFalse:
      case OpSpecConstantFalse: return literal(0);
      case OpConstantNull:
        parts.assign(lanesOf(constant.type), literal(0));
        return parts.empty() ? literal(0) : composite(std::move(parts));
      case OpConstantComposite:
      case OpSpecConstantComposite:
        for (const Id part : constant.ids) parts.push_back(valueOf(part));
        return composite(std::move(parts));
      case OpSpecConstantOp: return operation(constant);
      default: return nullptr;
    }
  }

  Known operation(const Instruction& constant) {
    const auto op = spv::Op(constant.operands[0]);
    const auto literals = std::span(constant.operands).subspan(1 + constant.ids.size());
    std::vector<Known> in, out;
    for (const Id id : constant.ids) in.push_back(valueOf(id));
    if (op == OpCompositeInsert) return inserted(in[0], in[1], literals);
    if (op == OpCompositeExtract) {
      for (const std::uint32_t index : literals) in[0] = partOf(in[0], index);
      return in[0];
    }
    const auto lane = [&](std::size_t i) -> Known {
      if (op == OpVectorShuffle) {
        if (i >= literals.size()) return nullptr;
        const std::size_t first = lanesOf(module_.definitionOf(constant.ids[0]).type);
        return literals[i] < first ? partOf(in[0], literals[i])
                                   : partOf(in[1], literals[i] - first);
      }
      const Known a = partOf(in.front(), i), b = partOf(in.back(), i);
      if (a && op == OpSelect) {
        const Known& chosen = in[a->bits != 0 ? 1 : 2];
        return lanesOf(constant.type) == 0 ? chosen : partOf(chosen, i);
      }
      const auto bits = a && b ? apply(op, *a, *b) : std::nullopt;
      return bits ? scalar(*bits, widthOf(constant.type)) : nullptr;
    };
    while (out.size() < lanesOf(constant.type)) out.push_back(lane(out.size()));
    return out.empty() ? lane(0) : composite(std::move(out));
  }

  const Module& module_;
  const Overrides& overrides_;
  std::map<Id, Known> known_;
};

}  // namespace

std::optional<std::uint64_t> integerOf(const Module& module, Id id, const Overrides& overrides) {
  const Known value = Evaluator(module, overrides).valueOf(id);
  return value && value->parts.empty() ? std::optional(value->bits) : std::nullopt;
}

}  // namespace ulpine::shader

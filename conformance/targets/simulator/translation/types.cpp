// Types and constants.
#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

constexpr std::uint64_t mostDepth = 255;

/// Far more than any limit allows, and small enough that sums of such cannot wrap.
std::uint64_t cappedProduct(std::uint64_t a, std::uint64_t b) {
  return std::uint64_t(std::min(double(a) * double(b), 0x1p40));
}

std::uint64_t roundedUp(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

void makeScalar(Type& type, Number number) {
  type.number = number;
  type.scalars = 1;
  type.bytes = type.alignment = number.bytes();
}

void makeSequence(Type& type, const Type& element, std::uint64_t length, std::uint64_t stride) {
  if (length == 0) malformed("an array's length comes to 0");
  type.parts = {&element};
  type.length = length;
  type.scalars = cappedProduct(length, element.scalars);
  type.stride = stride != 0 ? stride : roundedUp(element.bytes, element.alignment);
  type.bytes = cappedProduct(length - 1, type.stride) + element.bytes;
  type.alignment = element.alignment;
  type.number = element.number;
  type.isSigned = element.isSigned;
}

void addScalars(const Type& type, Slot slot, Value& value) {
  if (type.scalars == 0) return;
  if (type.parts.empty()) return value.push_back({slot, type.number});
  for (std::uint64_t i = 0; i < type.length; ++i) addScalars(type.partAt(i), slot, value);
}

}  // namespace

std::uint64_t Type::scalarsBefore(std::uint64_t index) const {
  if (index >= length) malformed("an index is past the end of its composite");
  if (!isStruct()) return index * parts[0]->scalars;
  std::uint64_t count = 0;
  for (std::uint64_t i = 0; i < index; ++i) count += parts[i]->scalars;
  return count;
}

// Vulkan lets any subnormal be flushed. Devices do so in f32, and keep those of the other types.
Number Translator::floatOf(unsigned width) const {
  const auto has = [&](spv::ExecutionMode mode) { return floatModes_.contains({mode, width}); };
  const bool poor = !settings_.ieee;
  return {std::uint8_t(width), Number::Kind::ieee,
          has(spv::ExecutionModeDenormFlushToZero) ||
              (poor && width == 32 && !has(spv::ExecutionModeDenormPreserve)),
          has(spv::ExecutionModeRoundingModeRTZ), poor && width != 64};
}

void Translator::declareType(const Instruction& instruction) {
  const Words& words = instruction.operands;
  const Id id = instruction.op == spv::OpTypeForwardPointer ? words.at(0) : instruction.result;
  Type type{instruction.op, id};
  const std::uint64_t stride = module_.decoration(id, spv::DecorationArrayStride).value_or(0);
  const auto width = [&](unsigned least) {
    if (!std::has_single_bit(words.at(0)) || words[0] < least || words[0] > 64)
      malformed("a number has no width that Vulkan knows");
    return std::uint8_t(words[0]);
  };
  switch (unsigned(instruction.op)) {
    case spv::OpTypeBool: makeScalar(type, boolean); break;
    case spv::OpTypeInt:
      makeScalar(type, {width(8)});
      type.isSigned = words.at(1) != 0;
      break;
    case spv::OpTypeFloat:
      if (words.size() > 1 && (words[0] != 16 || words[1] != 0))
        lacks("floats of another encoding");
      makeScalar(type, words.size() > 1 ? Number{16, Number::Kind::brain} : floatOf(width(16)));
      break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: makeSequence(type, typeOf(words.at(0)), words.at(1), 0); break;
    case spv::OpTypeArray:
      makeSequence(type, typeOf(words.at(0)), constantOperand(instruction, 1), stride);
      break;
    case spv::OpTypeRuntimeArray:
      makeSequence(type, typeOf(words.at(0)), Index::unsized, stride);
      break;
    case spv::OpTypeStruct:
      for (; type.length < words.size(); ++type.length) {
        const Type& member = *type.parts.emplace_back(&typeOf(words[type.length]));
        const auto offset = module_.decoration(id, spv::DecorationOffset, type.length);
        type.offsets.push_back(offset ? *offset : roundedUp(type.bytes, member.alignment));
        // A matrix's stride is told here, and may leave gaps that its own size does not count.
        const auto gaps = module_.decoration(id, spv::DecorationMatrixStride, type.length);
        const std::uint64_t bytes = member.bytes + 3 * std::uint64_t(gaps.value_or(0));
        type.bytes = cappedProduct(1, std::max(type.bytes, type.offsets.back() + bytes));
        type.alignment = std::max(type.alignment, member.alignment);
        type.scalars = cappedProduct(1, type.scalars + member.scalars);
      }
      break;
    case spv::OpTypeForwardPointer:
    case spv::OpTypePointer:
      if (module_.definitionOf(id).op != spv::OpTypePointer) malformed("a pointer is not one");
      makeScalar(type, doubleWord);
      type.op = spv::OpTypePointer;
      type.pointee = module_.definitionOf(id).operands.at(1);
      type.stride = stride;
      break;
    case newer::OpTypeCooperativeMatrixKHR: declareMatrix(instruction, type); break;
    default: break;  // It has no scalars, and whatever would use it is refused.
  }
  for (const Type* part : type.parts) type.depth = std::max(type.depth, part->depth + 1);
  if (type.depth > mostDepth) malformed("types are nested too deeply");
  types_[id] = std::move(type);
}

Value Translator::scalarsOf(const Type& type, Slot slot) {
  spend(type.scalars * (type.depth + 1) / 4);
  Value value;
  addScalars(type, slot, value);
  return value;
}

Scalar Translator::undefinedScalar() {
  if (!undefined_) {
    const Slot slot = newSlots();
    code.variables.push_back({"OpUndef", Space::registers, slot, 1});
    inPrologue([&] { undefined_ = fetch(slot, doubleWord); });
  }
  return *undefined_;
}

void Translator::declareConstant(const Instruction& instruction) {
  const Type& type = typeOf(instruction.type);
  const Words& words = instruction.operands;
  const auto literal = [&](Bits bits) {
    const auto number = module_.decoration(instruction.result, spv::DecorationSpecId);
    if (number && settings_.constants.contains(*number)) bits = settings_.constants.at(*number);
    define(instruction, {constant(type.number, type.number.width == 1 ? bits != 0 : bits)});
  };
  const auto translateAs = [&](spv::Op op, std::size_t skipped) {
    translate({op, instruction.type, instruction.result,
               Words(words.data() + skipped, words.data() + words.size())});
  };
  switch (unsigned(instruction.op)) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return literal(1);
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse: return literal(0);
    case spv::OpConstant:
    case spv::OpSpecConstant:
      return literal(words.at(0) | (type.number.width == 64 ? Bits(words.at(1)) << 32 : 0));
    case spv::OpConstantNull: return define(instruction, scalarsOf(type));
    case spv::OpUndef: return define(instruction, scalarsOf(type, undefinedScalar().slot));
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: return translateAs(spv::OpCompositeConstruct, 0);
    case newer::OpConstantCompositeReplicateEXT:
    case newer::OpSpecConstantCompositeReplicateEXT:
      return translateAs(newer::OpCompositeConstructReplicateEXT, 0);
    case spv::OpSpecConstantOp: {
      const auto op = spv::Op(words.at(0) & spv::OpCodeMask);
      if (!findOperation(op) && op != newer::OpCooperativeMatrixLengthKHR &&
          (op < spv::OpVectorShuffle || op > spv::OpCompositeInsert))
        malformed("a specialization constant is made by " + nameOfInstruction(op));
      return translateAs(op, 1);
    }
    default: lacks("the instruction " + nameOfInstruction(instruction.op));
  }
}

}  // namespace ulpine::simulator

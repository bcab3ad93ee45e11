// A module as a whole, and what its ids stand for.
#include "conformance/targets/simulator/translation/translator.h"

#include <fmt/format.h>

#include "conformance/data/errors.h"

namespace ulpine::simulator {

Translator::Translator(std::span<const std::uint32_t> words, const Settings& settings)
    : settings_(settings), module_(words), entry_(module_.entryPoint(settings.entry)) {
  code.subgroupSize = settings.subgroupSize;
  code.robustness = settings.robustness;
  code.containsEveryRead = settings.fromWgsl;
}

Code Translator::translate() && {
  for (const Instruction& instruction : module_.instructions()) {
    if (instruction.op == spv::OpFunction) break;
    declare(instruction);
  }
  settleWorkgroup();
  openBlock();
  inlineCall(entry_, {});
  closeBlock(Block::Exit::end);
  closePrologue();
  excuseGuesses();

  constexpr std::uint64_t mostCells = 1 << 27;
  if (std::uint64_t(code.slots) * code.lanes() > mostCells) lacks("over 1 GiB of registers");
  if (code.sharedBytes > mostSharedBytes)
    lacks(fmt::format("{} bytes of shared memory", code.sharedBytes));
  if (hasMatrices_ && code.localSize[0] % code.subgroupSize != 0)
    code.subgroupMisfit = "cooperative matrices need whole subgroups along x";
  return std::move(code);
}

void Translator::declare(const Instruction& instruction) {
  const spv::Op op = instruction.op;
  if (op == spv::OpExecutionMode) {
    if (instruction.operands.at(0) == entry_) declareMode(instruction);
  } else if ((op >= spv::OpTypeVoid && op <= spv::OpTypeForwardPointer) ||
             op == newer::OpTypeCooperativeMatrixKHR) {
    declareType(instruction);
  } else if (instruction.type != 0 && op != spv::OpVariable && op != spv::OpExtInst &&
             op != newer::OpExtInstWithForwardRefsKHR) {
    declareConstant(instruction);
  }
}

void Translator::declareMode(const Instruction& mode) {
  const Words& words = mode.operands;
  if (words.at(1) == spv::ExecutionModeLocalSize)
    code.localSize = {words.at(2), words.at(3), words.at(4)};
  if (words[1] >= spv::ExecutionModeDenormPreserve && words[1] <= spv::ExecutionModeRoundingModeRTZ)
    floatModes_.emplace(words[1], words.at(2));
  if (floatModes_.contains({spv::ExecutionModeRoundingModeRTZ, 64}))
    lacks("RoundingModeRTZ for f64");
}

// A constant marked WorkgroupSize takes precedence over the execution modes, which come earlier.
void Translator::settleWorkgroup() {
  const auto take = [&](const Value& size) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      code.localSize[axis] = std::min<Bits>(known(size.at(axis)).value_or(0), UINT32_MAX);
  };
  for (const Instruction& one : module_.instructions()) {
    if (one.op == spv::OpExecutionModeId && one.operands.at(0) == entry_ &&
        one.operands.at(1) == spv::ExecutionModeLocalSizeId)
      take({scalarOperand(one, 2), scalarOperand(one, 3), scalarOperand(one, 4)});
    if (entities_.contains(one.result) &&
        module_.decoration(one.result, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize)
      take(valueOf(one.result));
  }
  const auto [x, y, z] = code.localSize;
  if (x == 0 || y == 0 || z == 0) malformed("the local size comes to 0");
  if (double(x) * y * z > mostInvocations)
    lacks(fmt::format("a workgroup of {} × {} × {}", x, y, z));
}

void Translator::translate(const Instruction& instruction) {
  spend(1);
  switch (unsigned(instruction.op)) {
    case spv::OpNop:
    case spv::OpNoLine:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpAssumeTrueKHR:
    case newer::OpExtInstWithForwardRefsKHR: return;
    case spv::OpLine: return setLine(instruction.operands.at(0), instruction.operands.at(1));
    case spv::OpUndef: return declareConstant(instruction);
    case spv::OpVariable: return declareVariable(instruction);
    case spv::OpFunctionCall: return translateCall(instruction);
    case spv::OpExtInst: {
      const std::string set = module_.definitionOf(instruction.operands.at(0)).text(0);
      if (set == "GLSL.std.450") return define(instruction, translateLibrary(instruction));
      if (set == "NonSemantic.Shader.DebugInfo.100") return translateDebug(instruction);
      if (set.starts_with("NonSemantic.")) return;
      lacks("the instructions of " + set);
    }
    default: break;
  }
  if (translateMemory(instruction) || translateSynchronisation(instruction) ||
      translateMatrix(instruction))
    return;
  for (const auto method : {&Translator::translateComposite, &Translator::translateArithmetic,
                            &Translator::translateSubgroup}) {
    if (std::optional<Value> value = (this->*method)(instruction))
      return define(instruction, std::move(*value));
  }
  lacks("the instruction " + nameOfInstruction(instruction.op));
}

void Translator::translateDebug(const Instruction& instruction) {
  constexpr std::uint32_t debugLine = 103;
  if (instruction.operands.at(1) != debugLine) return;
  const Instruction& source = module_.definitionOf(instruction.operands.at(2));
  setLine(source.operands.at(2), constantOperand(instruction, 3));
}

void Translator::setLine(Id file, std::uint32_t number) {
  const std::string name = module_.definitionOf(file).text(0);
  spend(name.size() / 256);
  const std::string shown =
      settings_.showLine ? settings_.showLine(name, number) : fmt::format("{}:{}", name, number);
  if (lines_.try_emplace(shown, code.lines.size()).second) code.lines.push_back(shown);
  line = lines_.at(shown);
}

// A global variable exists only once the entry point uses it.
const Translator::Entity& Translator::entityOf(Id id) {
  if (!entities_.contains(id)) {
    const Instruction& variable = module_.definitionOf(id);
    if (variable.op == spv::OpVariable && variable.operands.at(0) != spv::StorageClassFunction)
      inPrologue([&] { declareVariable(variable); });
  }
  return entities_.at(id);
}

Value Translator::valueOf(Id id) {
  const Entity& entity = entityOf(id);
  spend(entity.value.size() / 16);
  return entity.pointer ? Value{addressOf(*entity.pointer)} : entity.value;
}

Bits Translator::constantOperand(const Instruction& instruction, std::size_t at) {
  const std::optional<Bits> bits = known(scalarOperand(instruction, at));
  if (!bits) malformed("an operand is not the constant that it has to be");
  return *bits;
}

void Translator::define(const Instruction& instruction, Value value) {
  const Type& type = typeOf(instruction.type);
  if (value.size() != type.scalars) malformed("a result is not of its type");
  const Value typed = scalarsOf(type);
  for (std::size_t i = 0; i < value.size(); ++i) value[i].number = typed[i].number;
  // A device may keep a mediump float in 16 bits, and those of phones do.
  if (!settings_.ieee && type.number.isFloat() && type.number.width == 32 &&
      module_.decoration(instruction.result, spv::DecorationRelaxedPrecision)) {
    for (Scalar& scalar : value) scalar = apply(spv::OpQuantizeToF16, scalar);
  }
  entities_[instruction.result] = {&type, std::move(value)};
}

}  // namespace ulpine::simulator

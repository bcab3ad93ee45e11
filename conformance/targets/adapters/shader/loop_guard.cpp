#include "conformance/targets/adapters/shader/loop_guard.h"

#include <algorithm>

namespace ulpine::shader {
namespace {

using namespace spv;

constexpr std::uint32_t spirv13 = 0x10300, spirv14 = 0x10400;

class Editor {
 public:
  explicit Editor(Module& module) : module_(module), code_(module.instructions) {}

  Id fresh() { return module_.bound++; }

  Id global(spv::Op op, Id type, Words operands) {
    return insertBefore([](spv::Op other) { return other == OpFunction; },
                        {op, type, fresh(), std::move(operands)});
  }

  /// SPIR-V forbids declaring a scalar type twice.
  Id scalarType(spv::Op op, const Words& operands) {
    for (const Instruction& existing : code_) {
      if (existing.op == op && existing.operands == operands) return existing.result;
    }
    return global(op, 0, operands);
  }

  /// Annotations end where the first type begins.
  void annotate(spv::Op op, Words operands) {
    insertBefore([](spv::Op other) { return other >= OpTypeVoid && other <= OpTypeForwardPointer; },
                 {op, 0, 0, std::move(operands)});
  }

  Id value(spv::Op op, Id type, Words operands, Id result = 0) {
    return code_.emplace_back(Instruction{op, type, result ? result : fresh(), std::move(operands)})
        .result;
  }
  void statement(spv::Op op, Words operands = {}) {
    code_.push_back({op, 0, 0, std::move(operands)});
  }
  void label(Id id) { value(OpLabel, 0, {}, id); }

 private:
  Id insertBefore(bool (*marks)(spv::Op), const Instruction& instruction) {
    return code_.insert(std::ranges::find_if(code_, marks, &Instruction::op), instruction)->result;
  }

  Module& module_;
  std::vector<Instruction>& code_;
};

Id declareState(Editor& edit, StorageClass storage, Id word, std::uint32_t binding) {
  const Id block = edit.global(OpTypeStruct, 0, {word, word});
  const Id state =
      edit.global(OpVariable, edit.global(OpTypePointer, 0, {storage, block}), {storage});
  edit.annotate(OpDecorate,
                {block, storage == StorageClassUniform ? DecorationBufferBlock : DecorationBlock});
  edit.annotate(OpMemberDecorate, {block, 0, DecorationOffset, offsetof(GuardState, iterations)});
  edit.annotate(OpMemberDecorate, {block, 1, DecorationOffset, offsetof(GuardState, cutShort)});
  edit.annotate(OpDecorate, {state, DecorationDescriptorSet, 0});
  edit.annotate(OpDecorate, {state, DecorationBinding, binding});
  return state;
}

/// for (i = 0; i < count; ++i) {}, after the block `from`. Gives i.
Id countTo(Editor& edit, Id count, Id from, Id word, Id zero, Id one) {
  const Id header = edit.fresh(), step = edit.fresh(), after = edit.fresh(), next = edit.fresh();
  edit.statement(OpBranch, {header});
  edit.label(header);
  const Id i = edit.value(OpPhi, word, {zero, from, next, step});
  const Id more = edit.value(OpULessThan, edit.scalarType(OpTypeBool, {}), {i, count});
  edit.statement(OpLoopMerge, {after, step, LoopControlMaskNone});
  edit.statement(OpBranchConditional, {more, step, after});
  edit.label(step);
  edit.value(OpIAdd, word, {i, one}, next);
  edit.statement(OpBranch, {header});
  edit.label(after);
  return i;
}

void redirectEntry(Module& module, Id from, Id to, Id state) {
  for (Instruction& instruction : module.instructions) {
    Words& operands = instruction.operands;
    if (instruction.op == OpEntryPoint && operands[1] == from) {
      operands[1] = to;
      if (module.version >= spirv14) operands.push_back(state);
    }
    const bool mode = instruction.op == OpExecutionMode || instruction.op == OpExecutionModeId;
    if (mode && operands[0] == from) operands[0] = to;
  }
}

}  // namespace

Module withLoopGuard(Module module, Id function, std::uint32_t binding) {
  const Instruction original = module.definitionOf(function);
  const auto storage = module.version >= spirv13 ? StorageClassStorageBuffer : StorageClassUniform;
  Editor edit(module);
  const Id word = edit.scalarType(OpTypeInt, {32, 0});
  const Id pointer = edit.global(OpTypePointer, 0, {storage, word});
  const Id zero = edit.global(OpConstant, word, {0}), one = edit.global(OpConstant, word, {1});
  const Id state = declareState(edit, storage, word, binding);

  const Id start = edit.fresh(), report = edit.fresh(), end = edit.fresh();
  const Id guarded = edit.value(OpFunction, original.type, original.operands);
  edit.label(start);
  edit.value(OpFunctionCall, original.type, {function});
  const Id asked = edit.value(OpLoad, word, {edit.value(OpAccessChain, pointer, {state, zero})});
  const Id ran = countTo(edit, asked, start, word, zero, one);
  const Id fewer = edit.value(OpINotEqual, edit.scalarType(OpTypeBool, {}), {ran, asked});
  edit.statement(OpSelectionMerge, {end, SelectionControlMaskNone});
  edit.statement(OpBranchConditional, {fewer, report, end});
  edit.label(report);
  edit.statement(OpStore, {edit.value(OpAccessChain, pointer, {state, one}), one});
  edit.statement(OpBranch, {end});
  edit.label(end);
  edit.statement(OpReturn);
  edit.statement(OpFunctionEnd);

  redirectEntry(module, function, guarded, state);
  return module;
}

Module loopProbe() {
  const Module empty = assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)");
  return withLoopGuard(
      empty, std::ranges::find(empty.instructions, OpFunction, &Instruction::op)->result, 0);
}

}  // namespace ulpine::shader

// Barriers and atomics.
#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

const std::map<spv::Op, Opcode> atomicOperations{
    {spv::OpAtomicExchange, spv::OpUConvert}, {spv::OpAtomicIIncrement, spv::OpIAdd},
    {spv::OpAtomicIDecrement, spv::OpISub},   {spv::OpAtomicIAdd, spv::OpIAdd},
    {spv::OpAtomicISub, spv::OpISub},         {spv::OpAtomicSMin, GLSLstd450SMin},
    {spv::OpAtomicUMin, GLSLstd450UMin},      {spv::OpAtomicSMax, GLSLstd450SMax},
    {spv::OpAtomicUMax, GLSLstd450UMax},      {spv::OpAtomicAnd, spv::OpBitwiseAnd},
    {spv::OpAtomicOr, spv::OpBitwiseOr},      {spv::OpAtomicXor, spv::OpBitwiseXor},
    {spv::OpAtomicFAddEXT, spv::OpFAdd},      {spv::OpAtomicFMinEXT, GLSLstd450FMin},
    {spv::OpAtomicFMaxEXT, GLSLstd450FMax}};

}  // namespace

Scope Translator::scopeOperand(const Instruction& instruction, std::size_t at) {
  switch (constantOperand(instruction, at)) {
    case spv::ScopeInvocation: return Scope::invocation;
    case spv::ScopeSubgroup: code.dependsOnSubgroups = true; return Scope::subgroup;
    case spv::ScopeWorkgroup: return Scope::workgroup;
    default: return Scope::device;
  }
}

void Translator::emitRelease(const Instruction& instruction, std::size_t at) {
  using namespace spv;
  const Bits semantics = constantOperand(instruction, at + 1);
  const auto hasAny = [&](auto... masks) { return (((semantics & masks) != 0) || ...); };
  if (!hasAny(MemorySemanticsReleaseMask, MemorySemanticsAcquireReleaseMask,
              MemorySemanticsSequentiallyConsistentMask))
    return;
  // naga's subgroupBarrier names SubgroupMemory, of which Vulkan has none, and means it all.
  const bool all = settings_.fromWgsl && hasAny(MemorySemanticsSubgroupMemoryMask);
  code.releases.push_back({scopeOperand(instruction, at),
                           {all || hasAny(MemorySemanticsWorkgroupMemoryMask),
                            all || hasAny(MemorySemanticsUniformMemoryMask)}});
  emit({.kind = Step::Kind::release, .detail = std::uint32_t(code.releases.size() - 1)});
}

void Translator::translateAtomic(const Instruction& instruction, const Operation* operation) {
  using namespace spv;
  const Op op = instruction.op;
  const Pointer pointer = pointerOf(instruction.operands.at(0));
  Access access = accessTo(pointer, instruction, instruction.operands.size());
  if (pointer.space == Space::registers || access.parts.size() != 1)
    malformed("an atomic is not of one scalar in memory");
  access.atomicity = scopeOperand(instruction, 1);
  code.hasAtomics = true;
  emitRelease(instruction, 1);
  if (op == OpAtomicLoad) return define(instruction, load(pointer, access));
  if (op == OpAtomicStore) return store(pointer, access, operand(instruction, 3));

  const Number number = access.parts[0].number;
  const bool swaps = operation == nullptr,
             byOne = op == OpAtomicIIncrement || op == OpAtomicIDecrement;
  const Scalar value = byOne ? constant(number, 1) : scalarOperand(instruction, swaps ? 4 : 3),
               expected = swaps ? scalarOperand(instruction, 5) : Scalar();
  access.toleratesGuess = swaps || (op >= OpAtomicSMin && op <= OpAtomicUMax) ||
                          op == OpAtomicFMinEXT || op == OpAtomicFMaxEXT;
  define(instruction, {emit({Step::Kind::update,
                             {number, number},
                             newSlots(),
                             {value.slot, expected.slot},
                             operation,
                             add(access, pointer.space, true)})});
}

bool Translator::translateSynchronisation(const Instruction& instruction) {
  const spv::Op op = instruction.op;
  if (op == spv::OpMemoryBarrier) {
    emitRelease(instruction, 0);
  } else if (op == spv::OpControlBarrier) {
    emitRelease(instruction, 1);
    if (scopeOperand(instruction, 0) == Scope::subgroup) {
      emit({Step::Kind::meet});
    } else {
      const std::uint32_t before = closeBlock(Block::Exit::barrier), after = openBlock();
      code.blocks[before].targets = {after};
    }
  } else if (atomicOperations.contains(op)) {
    translateAtomic(instruction, findOperation(atomicOperations.at(op)));
  } else if (op >= spv::OpAtomicLoad && op <= spv::OpAtomicCompareExchangeWeak) {
    translateAtomic(instruction, nullptr);
  } else {
    return false;
  }
  return true;
}

// GLSL has no atomic load without an extension, so a compare-and-swap loop starts from a plain one,
// and a maximum is often tested before it is raised. Neither can change a result. Such a load
// counts as atomic if the atomic follows it, on the same memory, with no barrier between.
void Translator::excuseGuesses() {
  std::set<std::pair<Space, std::uint64_t>> ahead;
  for (auto block = code.blocks.rbegin(); block != code.blocks.rend(); ++block) {
    if (block->exit == Block::Exit::barrier) ahead.clear();
    for (std::uint32_t at = block->last; at-- > block->first;) {
      const Step& step = code.steps[at];
      if (step.kind != Step::Kind::load && step.kind != Step::Kind::update) continue;
      Access& access = code.accesses[step.detail];
      const Variable variable =
          access.place.variable ? code.variables[*access.place.variable] : Variable();
      const std::pair memory(variable.space, variable.start);
      if (access.toleratesGuess) ahead.insert(memory);
      if (access.atomicity == Scope::invocation && ahead.contains(memory))
        access.atomicity = Scope::device;
    }
  }
}

}  // namespace ulpine::simulator

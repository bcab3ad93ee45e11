// Subgroup operations, each as scans, shuffles and arithmetic on the lane's own number.
#include <cmath>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

const std::map<spv::Op, Opcode> combiners{{spv::OpGroupNonUniformIAdd, spv::OpIAdd},
                                          {spv::OpGroupNonUniformFAdd, spv::OpFAdd},
                                          {spv::OpGroupNonUniformIMul, spv::OpIMul},
                                          {spv::OpGroupNonUniformFMul, spv::OpFMul},
                                          {spv::OpGroupNonUniformSMin, GLSLstd450SMin},
                                          {spv::OpGroupNonUniformUMin, GLSLstd450UMin},
                                          {spv::OpGroupNonUniformFMin, GLSLstd450FMin},
                                          {spv::OpGroupNonUniformSMax, GLSLstd450SMax},
                                          {spv::OpGroupNonUniformUMax, GLSLstd450UMax},
                                          {spv::OpGroupNonUniformFMax, GLSLstd450FMax},
                                          {spv::OpGroupNonUniformBitwiseAnd, spv::OpBitwiseAnd},
                                          {spv::OpGroupNonUniformBitwiseOr, spv::OpBitwiseOr},
                                          {spv::OpGroupNonUniformBitwiseXor, spv::OpBitwiseXor},
                                          {spv::OpGroupNonUniformLogicalAnd, spv::OpBitwiseAnd},
                                          {spv::OpGroupNonUniformLogicalOr, spv::OpBitwiseOr},
                                          {spv::OpGroupNonUniformLogicalXor, spv::OpBitwiseXor}};

/// Those of SPV_KHR_shader_ballot and SPV_KHR_subgroup_vote, which differ in taking no scope.
const std::map<spv::Op, spv::Op> successors{
    {spv::OpSubgroupBallotKHR, spv::OpGroupNonUniformBallot},
    {spv::OpSubgroupFirstInvocationKHR, spv::OpGroupNonUniformBroadcastFirst},
    {spv::OpSubgroupReadInvocationKHR, spv::OpGroupNonUniformBroadcast},
    {spv::OpSubgroupAllKHR, spv::OpGroupNonUniformAll},
    {spv::OpSubgroupAnyKHR, spv::OpGroupNonUniformAny},
    {spv::OpSubgroupAllEqualKHR, spv::OpGroupNonUniformAllEqual}};

/// Of two values it keeps the left, so a reduction by it gives the first active lane's.
constexpr Opcode keepFirst = spv::OpUConvert;

Bits identityOf(Opcode opcode, Number number) {
  if (opcode == spv::OpIMul) return 1;
  if (opcode == spv::OpFMul) return number.encode(1);
  if (opcode == GLSLstd450SMin) return number.signBit() - 1;
  if (opcode == GLSLstd450SMax) return number.signBit();
  if (opcode == GLSLstd450FMin) return number.encode(INFINITY);
  if (opcode == GLSLstd450FMax) return number.encode(-INFINITY);
  return opcode == GLSLstd450UMin || opcode == spv::OpBitwiseAnd ? number.mask() : 0;
}

}  // namespace

Scalar Translator::builtIn(spv::BuiltIn kind, unsigned component) {
  code.dependsOnSubgroups = true;
  Slot& slot = builtIns_[{kind, component}];
  if (slot == 0) code.builtIns.push_back({kind, component, slot = newSlots()});
  return {slot, word};
}

Scalar Translator::scan(Opcode opcode, Scalar scalar, Scan how) {
  if (how.cluster == 0) how.cluster = code.subgroupSize;
  how.identity = identityOf(opcode, scalar.number);
  code.scans.push_back(how);
  return emit({Step::Kind::scan,
               {scalar.number, scalar.number},
               newSlots(),
               {scalar.slot},
               findOperation(opcode),
               std::uint32_t(code.scans.size() - 1)});
}

Value Translator::shuffled(Value value, Scalar lane) {
  for (Scalar& scalar : value)
    scalar = emit({Step::Kind::shuffle, {scalar.number}, newSlots(), {scalar.slot, lane.slot}});
  return value;
}

// A ballot is four words, of which only the subgroup's own bits count.
std::optional<Value> Translator::translateBallot(const Instruction& instruction) {
  using namespace spv;
  const Op op = instruction.op;
  const unsigned size = code.subgroupSize, words = (size + 31) / 32;
  const auto wordOf = [&](std::size_t at, unsigned i) {
    return apply(OpBitwiseAnd, operand(instruction, at).at(i),
                 (Bits(1) << std::min(size, 32U)) - 1);
  };
  Value parts;
  switch (op) {
    case OpGroupNonUniformBallot:
      parts.assign(4, constant(word, 0));
      for (unsigned i = 0; i < words; ++i) {
        const Scalar own = builtIn(BuiltInSubgroupEqMask, i);
        parts[i] = scan(OpBitwiseOr, select(scalarOperand(instruction, 1), own, parts[i]));
      }
      return parts;
    case OpGroupNonUniformInverseBallot:
    case OpGroupNonUniformBallotBitExtract: {
      const Scalar lane = op == OpGroupNonUniformInverseBallot
                              ? builtIn(BuiltInSubgroupLocalInvocationId)
                              : resized(scalarOperand(instruction, 2), word);
      const Scalar index = apply(OpShiftRightLogical, lane, 5);
      Scalar chosen{undefinedScalar().slot, word};
      for (unsigned i = 0; i < words; ++i)
        chosen = select(test(OpIEqual, index, i), wordOf(1, i), chosen);
      chosen = apply(OpShiftRightLogical, chosen, apply(OpBitwiseAnd, lane, 31));
      return Value{resized(chosen, boolean)};
    }
    case OpGroupNonUniformBallotBitCount:
      for (unsigned i = 0; i < words; ++i) {
        const std::uint32_t kind = instruction.operands.at(1);
        Scalar bits = wordOf(2, i);
        if (kind != GroupOperationReduce) {
          const bool inclusive = kind == GroupOperationInclusiveScan;
          bits = apply(OpBitwiseAnd, bits,
                       builtIn(inclusive ? BuiltInSubgroupLeMask : BuiltInSubgroupLtMask, i));
        }
        parts.push_back(apply(OpBitCount, bits));
      }
      return Value{resized(folded(OpIAdd, parts), typeOf(instruction.type).number)};
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB: {
      const bool lowest = op == OpGroupNonUniformBallotFindLSB;
      Scalar found{undefinedScalar().slot, word};
      for (unsigned step = 0; step < words; ++step) {
        const unsigned i = lowest ? words - 1 - step : step;
        const Scalar bits = wordOf(1, i),
                     within = apply(lowest ? GLSLstd450FindILsb : GLSLstd450FindUMsb, bits),
                     place = apply(OpIAdd, within, 32 * i);
        found = select(test(OpINotEqual, bits, 0), place, found);
      }
      return Value{resized(found, typeOf(instruction.type).number)};
    }
    default: return std::nullopt;
  }
}

std::optional<Value> Translator::translateSubgroup(const Instruction& instruction) {
  using namespace spv;
  const Op op = instruction.op;
  if (successors.contains(op)) {
    Instruction scoped = instruction;
    scoped.op = successors.at(op);
    scoped.operands.insert(scoped.operands.begin(), 0);
    return translateSubgroup(scoped);
  }
  if ((op < OpGroupNonUniformElect || op > OpGroupNonUniformQuadSwap) &&
      op != OpGroupNonUniformRotateKHR)
    return std::nullopt;
  const Scalar own = builtIn(BuiltInSubgroupLocalInvocationId);
  const auto clusterAt = [&](std::size_t at) {
    const Bits size =
        at < instruction.operands.size() ? constantOperand(instruction, at) : code.subgroupSize;
    if (!std::has_single_bit(size)) malformed("a cluster's size is no power of two");
    return std::uint32_t(std::min<Bits>(size, 256));
  };
  const auto scanned = [&](Opcode opcode, Value value, Scan how = {}) {
    for (Scalar& scalar : value) scalar = scan(opcode, scalar, how);
    return value;
  };
  if (combiners.contains(op)) {
    if (instruction.operands.at(1) > GroupOperationClusteredReduce) lacks("partitioned subgroups");
    return scanned(combiners.at(op), operand(instruction, 2),
                   {GroupOperation(instruction.operands[1]), clusterAt(3)});
  }
  const auto given = [&] { return resized(scalarOperand(instruction, 2), word); };
  const auto from = [&](Scalar lane) { return shuffled(operand(instruction, 1), lane); };
  const auto inCluster = [&](std::uint32_t size, Scalar place) {
    const Scalar start = apply(OpBitwiseAnd, own, -Bits(size));
    return from(apply(OpBitwiseOr, start, apply(OpBitwiseAnd, place, size - 1)));
  };
  switch (op) {
    case OpGroupNonUniformElect: return Value{test(OpIEqual, scan(keepFirst, own), own)};
    case OpGroupNonUniformAll: return scanned(OpLogicalAnd, operand(instruction, 1));
    case OpGroupNonUniformAny: return scanned(OpLogicalOr, operand(instruction, 1));
    case OpGroupNonUniformBroadcastFirst: return scanned(keepFirst, operand(instruction, 1));
    case OpGroupNonUniformAllEqual: {
      Value value = operand(instruction, 1);
      for (Scalar& scalar : value)
        scalar =
            test(scalar.number.isFloat() ? OpFOrdEqual : OpIEqual, scalar, scan(keepFirst, scalar));
      return Value{scan(OpLogicalAnd, folded(OpLogicalAnd, value))};
    }
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformShuffle: return from(given());
    case OpGroupNonUniformShuffleXor: return from(apply(OpBitwiseXor, own, given()));
    case OpGroupNonUniformShuffleUp: return from(apply(OpISub, own, given()));
    case OpGroupNonUniformShuffleDown: return from(apply(OpIAdd, own, given()));
    case OpGroupNonUniformQuadBroadcast: return inCluster(4, given());
    case OpGroupNonUniformQuadSwap:
      return from(apply(OpBitwiseXor, own, apply(OpIAdd, given(), 1)));
    case OpGroupNonUniformRotateKHR: return inCluster(clusterAt(3), apply(OpIAdd, own, given()));
    default: return translateBallot(instruction);
  }
}

}  // namespace ulpine::simulator

#include "conformance/targets/simulator/translation/declarations.h"

#include <set>

#include "conformance/data/errors.h"

namespace ulpine::simulator {
namespace {

const std::set<std::uint32_t> capabilities{
    spv::CapabilityMatrix,
    spv::CapabilityShader,
    spv::CapabilityShaderNonUniform,
    spv::CapabilityExpectAssumeKHR,
    newer::CapabilityReplicatedCompositesEXT,

    spv::CapabilityInt8,
    spv::CapabilityInt16,
    spv::CapabilityInt64,
    spv::CapabilityFloat16,
    spv::CapabilityFloat64,
    newer::CapabilityBFloat16TypeKHR,
    newer::CapabilityBFloat16DotProductKHR,
    newer::CapabilityFMAKHR,
    spv::CapabilityDotProduct,
    spv::CapabilityDotProductInputAll,
    spv::CapabilityDotProductInput4x8Bit,
    spv::CapabilityDotProductInput4x8BitPacked,
    newer::CapabilityCooperativeMatrixKHR,
    newer::CapabilityBFloat16CooperativeMatrixKHR,

    spv::CapabilityDenormPreserve,
    spv::CapabilityDenormFlushToZero,
    spv::CapabilitySignedZeroInfNanPreserve,
    spv::CapabilityRoundingModeRTE,
    spv::CapabilityRoundingModeRTZ,
    newer::CapabilityFloatControls2,

    spv::CapabilityStorageBuffer8BitAccess,
    spv::CapabilityStorageBuffer16BitAccess,
    spv::CapabilityUniformAndStorageBuffer8BitAccess,
    spv::CapabilityUniformAndStorageBuffer16BitAccess,
    spv::CapabilityStoragePushConstant8,
    spv::CapabilityStoragePushConstant16,
    spv::CapabilityStorageInputOutput16,
    spv::CapabilityVariablePointers,
    spv::CapabilityVariablePointersStorageBuffer,
    spv::CapabilityPhysicalStorageBufferAddresses,
    spv::CapabilityVulkanMemoryModel,
    spv::CapabilityVulkanMemoryModelDeviceScope,
    spv::CapabilityWorkgroupMemoryExplicitLayoutKHR,
    spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
    spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR,

    spv::CapabilityInt64Atomics,
    spv::CapabilityAtomicFloat16AddEXT,
    spv::CapabilityAtomicFloat32AddEXT,
    spv::CapabilityAtomicFloat64AddEXT,
    spv::CapabilityAtomicFloat16MinMaxEXT,
    spv::CapabilityAtomicFloat32MinMaxEXT,
    spv::CapabilityAtomicFloat64MinMaxEXT,

    spv::CapabilityGroupNonUniform,
    spv::CapabilityGroupNonUniformVote,
    spv::CapabilityGroupNonUniformArithmetic,
    spv::CapabilityGroupNonUniformBallot,
    spv::CapabilityGroupNonUniformShuffle,
    spv::CapabilityGroupNonUniformShuffleRelative,
    spv::CapabilityGroupNonUniformClustered,
    spv::CapabilityGroupNonUniformQuad,
    spv::CapabilityGroupNonUniformRotateKHR,
    spv::CapabilitySubgroupBallotKHR,
    spv::CapabilitySubgroupVoteKHR};

}  // namespace

void malformed(const std::string& why) {
  throw InputError("the module is not valid SPIR-V: " + why);
}

void lacks(const std::string& what) {
  throw Unavailable("the kernel needs " + what + ", which the simulator lacks");
}

Declarations::Declarations(std::span<const std::uint32_t> words) {
  auto instructions = split(words);
  if (!instructions || words[0] != spv::MagicNumber) malformed("its words do not add up");
  instructions_ = std::move(*instructions);
  for (const Instruction& instruction : instructions_) {
    if (instruction.result != 0 && !definitions_.emplace(instruction.result, &instruction).second)
      malformed("an id is defined twice");
    annotate(instruction);
  }
}

void Declarations::annotate(const Instruction& instruction) {
  const Words& words = instruction.operands;
  const auto orZero = [&](std::size_t i) { return i < words.size() ? words[i] : 0; };
  switch (instruction.op) {
    case spv::OpCapability:
      if (!capabilities.contains(words.at(0)))
        lacks("the capability " + nameOfCapability(words[0]));
      break;
    case spv::OpName: names_[{words.at(0), whole}] = instruction.text(1); break;
    case spv::OpMemberName: names_[{words.at(0), words.at(1)}] = instruction.text(2); break;
    case spv::OpDecorate: decorations_[{words.at(0), whole, words.at(1)}] = orZero(2); break;
    case spv::OpMemberDecorate:
      decorations_[{words.at(0), words.at(1), words.at(2)}] = orZero(3);
      break;
    case spv::OpDecorationGroup: lacks("OpDecorationGroup");
    default: break;
  }
}

std::optional<std::uint32_t> Declarations::decoration(Id id, spv::Decoration kind,
                                                      std::uint32_t member) const {
  const auto found = decorations_.find({id, member, kind});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string Declarations::nameOf(Id id, std::uint32_t member) const {
  constexpr std::size_t longest = 100;
  const auto found = names_.find({id, member});
  std::string name = found == names_.end() ? "" : found->second.substr(0, longest);
  std::erase_if(name, [](unsigned char letter) { return letter < ' '; });
  return name;
}

Id Declarations::entryPoint(const std::string& name) const {
  for (const Instruction& entry : instructions_) {
    if (entry.op == spv::OpEntryPoint && entry.operands.at(0) == spv::ExecutionModelGLCompute &&
        entry.text(2) == name)
      return entry.operands[1];
  }
  throw InputError("the module has no compute entry point '" + name + "'");
}

}  // namespace ulpine::simulator

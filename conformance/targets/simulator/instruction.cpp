#include "conformance/targets/simulator/instruction.h"

#include <map>
#include <spirv-tools/libspirv.hpp>

// The C header, whose helper the C++ one leaves out unless it is asked before its first inclusion.
#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.h>

namespace ulpine::simulator {
namespace {

/// Capabilities of compute shaders that may be newer than SPIRV-Tools and its headers.
const std::map<std::uint32_t, std::string> newerCapabilities{
    {4212, "Float8EXT"},
    {4473, "UntypedPointersKHR"},
    {newer::CapabilityQuadControlKHR, "QuadControlKHR"},
    {newer::CapabilityBFloat16TypeKHR, "BFloat16TypeKHR"},
    {newer::CapabilityBFloat16DotProductKHR, "BFloat16DotProductKHR"},
    {newer::CapabilityBFloat16CooperativeMatrixKHR, "BFloat16CooperativeMatrixKHR"},
    {5394, "CooperativeVectorNV"},
    {5404, "AtomicFloat16VectorNV"},
    {5414, "RawAccessChainsNV"},
    {5425, "LongVectorEXT"},
    {5426, "Shader64BitIndexingEXT"},
    {5430, "CooperativeMatrixReductionsNV"},
    {5431, "CooperativeMatrixConversionsNV"},
    {5432, "CooperativeMatrixPerElementOperationsNV"},
    {5433, "CooperativeMatrixTensorAddressingNV"},
    {5434, "CooperativeMatrixBlockLoadsNV"},
    {5439, "TensorAddressingNV"},
    {newer::CapabilityCooperativeMatrixKHR, "CooperativeMatrixKHR"},
    {newer::CapabilityReplicatedCompositesEXT, "ReplicatedCompositesEXT"},
    {newer::CapabilityFloatControls2, "FloatControls2"},
    {newer::CapabilityFMAKHR, "FMAKHR"}};

}  // namespace

std::optional<std::size_t> newer::leadingIds(spv::Op op) {
  switch (unsigned(op)) {
    case OpTypeCooperativeMatrixKHR: return 5;
    case OpCooperativeMatrixStoreKHR: return 4;
    case OpFmaKHR:
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixMulAddKHR: return 3;
    case OpExtInstWithForwardRefsKHR:
    case OpCooperativeMatrixLengthKHR:
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT:
    case OpCompositeConstructReplicateEXT: return 1;
    default: return std::nullopt;
  }
}

std::string Instruction::text(std::size_t operand) const {
  const std::string_view rest(reinterpret_cast<const char*>(&operands.at(operand)),
                              4 * (operands.size() - operand));
  return std::string(rest.substr(0, rest.find('\0')));
}

std::optional<std::vector<Instruction>> split(std::span<const std::uint32_t> module) {
  if (module.size() < headerWords) return std::nullopt;
  std::vector<Instruction> instructions;
  for (auto rest = module.subspan(headerWords); !rest.empty();) {
    const auto op = spv::Op(rest[0] & spv::OpCodeMask);
    bool hasResult = false, hasType = false;
    SpvHasResultAndType(SpvOp(op), &hasResult, &hasType);
    if (newer::leadingIds(op)) {
      hasResult = op != newer::OpCooperativeMatrixStoreKHR;
      hasType = hasResult && op != newer::OpTypeCooperativeMatrixKHR;
    }
    const std::size_t count = rest[0] >> spv::WordCountShift, skipped = 1 + hasType + hasResult;
    if (count < skipped || count > rest.size()) return std::nullopt;
    instructions.push_back({op, hasType ? rest[1] : 0, hasResult ? rest[skipped - 1] : 0,
                            Words(rest.data() + skipped, rest.data() + count)});
    rest = rest.subspan(count);
  }
  return instructions;
}

std::string nameOfCapability(std::uint32_t capability) {
  if (newerCapabilities.contains(capability)) return newerCapabilities.at(capability);
  const Words module{
      spv::MagicNumber, spv::Version, 0, 1, 0, 2 << spv::WordCountShift | spv::OpCapability,
      capability};
  std::string text;  // "OpCapability NAME\n"
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
           .Disassemble(module, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER))
    return std::to_string(capability);
  const std::size_t start = text.find(' ') + 1;
  return text.substr(start, text.find('\n') - start);
}

std::string nameOfInstruction(spv::Op op) {
  bool hasResult = false, hasType = false;
  SpvHasResultAndType(SpvOp(op), &hasResult, &hasType);
  // SPIRV-Tools may assert that it knows an opcode, and a result is a sure sign of that.
  return hasResult ? std::string("Op") + spvOpcodeString(op) : std::to_string(op);
}

}  // namespace ulpine::simulator

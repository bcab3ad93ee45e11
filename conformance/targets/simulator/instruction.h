// SPIR-V's words as instructions, including those that are newer than Debian 12's headers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

namespace ulpine::simulator {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

inline constexpr std::size_t headerWords = 5;

namespace newer {
inline constexpr auto OpFmaKHR = spv::Op(4427), OpExtInstWithForwardRefsKHR = spv::Op(4433),
                      OpTypeCooperativeMatrixKHR = spv::Op(4456),
                      OpCooperativeMatrixLoadKHR = spv::Op(4457),
                      OpCooperativeMatrixStoreKHR = spv::Op(4458),
                      OpCooperativeMatrixMulAddKHR = spv::Op(4459),
                      OpCooperativeMatrixLengthKHR = spv::Op(4460),
                      OpConstantCompositeReplicateEXT = spv::Op(4461),
                      OpSpecConstantCompositeReplicateEXT = spv::Op(4462),
                      OpCompositeConstructReplicateEXT = spv::Op(4463);
inline constexpr std::uint32_t CapabilityQuadControlKHR = 5087, CapabilityBFloat16TypeKHR = 5116,
                               CapabilityBFloat16DotProductKHR = 5117,
                               CapabilityBFloat16CooperativeMatrixKHR = 5118,
                               CapabilityCooperativeMatrixKHR = 6022,
                               CapabilityReplicatedCompositesEXT = 6024,
                               CapabilityFloatControls2 = 6029, CapabilityFMAKHR = 6030;

/// How many of the first operands are ids, if `op` is one of those above.
std::optional<std::size_t> leadingIds(spv::Op op);
}  // namespace newer

struct Instruction {
  spv::Op op;
  Id type = 0, result = 0;  ///< 0 if it has none.
  Words operands;           ///< The words after those two.
  /// Those of `operands` that name something. It takes a grammar to tell, so `split` leaves none.
  std::vector<Id> ids;

  /// The string that starts at this operand.
  std::string text(std::size_t operand) const;
};

/// The instructions after a module's header; nothing if the word counts do not add up.
std::optional<std::vector<Instruction>> split(std::span<const std::uint32_t> module);

/// "Float16", or else its number.
std::string nameOfCapability(std::uint32_t capability);
/// "OpImageRead", or else its number.
std::string nameOfInstruction(spv::Op op);

}  // namespace ulpine::simulator

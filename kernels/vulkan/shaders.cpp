#include "kernels/vulkan/shaders.h"

#include <spirv/unified1/spirv.h>

#include <algorithm>
#include <cstring>

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

using Words = std::span<const uint32_t>;

constexpr size_t headerWords = 5;

Words findShader(const char* name, uint32_t storageBits) {
  for (const Shader& shader : embeddedShaders()) {
    if (std::strcmp(shader.name, name) == 0 && shader.storageBits == storageBits) {
      return shader.spirv;
    }
  }
  throw Error(ULPINE_FAILED, std::string("there is no shader ") + name + ".comp");
}

bool declares(Words instruction, SpvCapability capability, SpvExecutionMode mode) {
  const uint32_t opcode = instruction[0] & SpvOpCodeMask;
  return (opcode == SpvOpCapability && instruction[1] == capability) ||
         (opcode == SpvOpExecutionMode && instruction[2] == mode);
}

bool isAllowed(Words instruction, FloatControls offered) {
  if (declares(instruction, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE)) {
    return offered.roundsToNearest;
  }
  return offered.preservesSpecialValues ||
         !declares(instruction, SpvCapabilitySignedZeroInfNanPreserve,
                   SpvExecutionModeSignedZeroInfNanPreserve);
}

}  // namespace

bool hasShader(const char* name) {
  return std::ranges::any_of(embeddedShaders(),
                             [&](const Shader& one) { return std::strcmp(one.name, name) == 0; });
}

std::vector<uint32_t> spirvFor(const char* name, uint32_t storageBits, FloatControls offered) {
  const Words spirv = findShader(name, storageBits);
  std::vector<uint32_t> kept(spirv.begin(), spirv.begin() + headerWords);
  for (Words rest = spirv.subspan(headerWords); !rest.empty();) {
    const Words instruction = rest.first(rest[0] >> SpvWordCountShift);
    if (isAllowed(instruction, offered)) {
      kept.insert(kept.end(), instruction.begin(), instruction.end());
    }
    rest = rest.subspan(instruction.size());
  }
  return kept;
}

}  // namespace ulpine::kernels::vulkan

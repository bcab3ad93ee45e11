#include "conformance/targets/adapters/shader/validation.h"

#include <fmt/format.h>
#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/shader/capabilities.h"

namespace ulpine::shader {
namespace {

constexpr std::uint32_t newestVersion = 0x10600;  // Of `environment`.

/// Nothing if the word counts do not add up.
std::optional<std::vector<Instruction>> split(const Words& words) {
  std::vector<Instruction> instructions;
  for (auto rest = std::span(words).subspan(headerWords); !rest.empty();) {
    const std::size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) return std::nullopt;
    instructions.push_back({.op = spv::Op(rest[0] & spv::OpCodeMask),
                            .operands = Words(rest.begin() + 1, rest.begin() + long(count))});
    rest = rest.subspan(count);
  }
  return instructions;
}

bool isInGrammar(const Instruction& instruction) {
  const Words words = Module{newestVersion, UINT32_MAX, {instruction}}.words();
  return spvBinaryParse(spvtools::Context(environment).CContext(), nullptr, words.data(),
                        words.size(), nullptr, nullptr, nullptr) == SPV_SUCCESS;
}

/// The validator says nothing of an empty module, but for a warning of an unknown extension.
bool isKnownExtension(const Instruction& extension) {
  const Module empty{newestVersion,
                     1,
                     {{.op = spv::OpCapability, .operands = {spv::CapabilityShader}},
                      {.op = spv::OpCapability, .operands = {spv::CapabilityLinkage}},
                      extension,
                      {.op = spv::OpMemoryModel,
                       .operands = {spv::AddressingModelLogical, spv::MemoryModelGLSL450}}}};
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  bool warned = false;
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&,
                               const char*) { warned = warned || level == SPV_MSG_WARNING; });
  tools.Validate(empty.words());
  return !warned;
}

/// The name of a capability or an extension that SPIRV-Tools does not know; or empty.
std::string newerName(const Instruction& declared) {
  if (declared.op == spv::OpCapability && declared.operands.size() == 1 && !isInGrammar(declared))
    return "the capability " + nameOfCapability(declared.operands[0]);
  if (declared.op == spv::OpExtension && isInGrammar(declared) && !isKnownExtension(declared))
    return declared.text(0);
  return "";
}

bool isNewerMode(const Instruction& mode) {
  return (mode.op == spv::OpExecutionMode || mode.op == spv::OpExecutionModeId) &&
         mode.operands.size() >= 2 && !isInGrammar(mode);
}

}  // namespace

std::string complaintAbout(const Words& module, Layouts layouts) {
  spvtools::SpirvTools tools(environment);
  std::string complaint = "for no stated reason";
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
        complaint = fmt::format("at instruction {}: {}", position.index, message);
      });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(layouts.scalar);
  options.SetWorkgroupScalarBlockLayout(layouts.scalarInWorkgroup);
  options.SetAllowLocalSizeId(true);
  return tools.Validate(module.data(), module.size(), options) ? "" : excerptOf(complaint);
}

std::vector<Instruction> validateAndSetAside(Words& words, const std::string& shownAs) {
  std::string complaint = complaintAbout(words);
  if (complaint.empty()) return {};

  std::vector<std::string> names;
  std::vector<Instruction> newer;
  Module rest{words[1], words[3]};
  if (rest.version > newestVersion && (rest.version & 0xffff00ff) == 0x10000)
    names.push_back(fmt::format("SPIR-V 1.{}", rest.version >> 8 & 0xff));
  for (const Instruction& instruction : split(words).value_or(std::vector<Instruction>())) {
    const std::string name = newerName(instruction);
    if (!name.empty()) names.push_back(name);
    (!name.empty() || isNewerMode(instruction) ? newer : rest.instructions).push_back(instruction);
  }
  if (names.empty())
    throw InputError(fmt::format("{} is not valid SPIR-V, {}", shownAs, complaint));

  words = rest.words();
  complaint = complaintAbout(words);
  if (complaint.empty()) return newer;
  throw Unavailable(fmt::format(
      "{} uses {}, and ulpine is built with SPIRV-Tools {}, which is too old to read it ({})",
      shownAs, fmt::join(names, " and "), spvSoftwareVersionString(), complaint));
}

}  // namespace ulpine::shader

#include "conformance/targets/adapters/shader/validation.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/programs.h"
#include "conformance/targets/worker/memory_file.h"
#include "conformance/targets/worker/process.h"

namespace ulpine::shader {
namespace {

constexpr std::uint32_t newestVersion = 0x10600;  // Of `environment`.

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
    return "the capability " + simulator::nameOfCapability(declared.operands[0]);
  if (declared.op == spv::OpExtension && isInGrammar(declared) && !isKnownExtension(declared))
    return declared.text(0);
  return "";
}

bool isNewerMode(const Instruction& mode) {
  return (mode.op == spv::OpExecutionMode || mode.op == spv::OpExecutionModeId) &&
         mode.operands.size() >= 2 && !isInGrammar(mode);
}

/// "at instruction 7: ...", or empty if the module is valid.
std::string complaintAbout(const Words& module, Layouts layouts = {}) {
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

Words withoutNewerDeclarations(Module module) {
  std::erase_if(module.instructions,
                [](const Instruction& one) { return !newerName(one).empty() || isNewerMode(one); });
  return module.words();
}

/// What the first spirv-val that can read the module has against it; nothing if none can.
std::optional<std::string> complaintOfNewerTools(const Words& module) {
  constexpr int theirInput = 63;
  const MemoryFile input({reinterpret_cast<const char*>(module.data()), 4 * module.size()});
  for (const std::string& program : everyProgram("spirv-val")) {
    const MemoryFile messages;
    Process validator(
        {program, "--target-env", "vulkan1.3", "--scalar-block-layout",
         "--workgroup-scalar-block-layout", "--allow-localsizeid", MemoryFile::pathOf(theirInput)},
        {{messages.descriptor(), STDOUT_FILENO},
         {messages.descriptor(), STDERR_FILENO},
         {input.descriptor(), theirInput}});
    if (validator.stop(std::chrono::minutes(1)) == 0) return "";
    const std::string said = messages.read();
    const auto says = [&](const char* words) { return said.find(words) != std::string::npos; };
    if (says("error") && !says("Invalid capability") && !says("Invalid opcode") &&
        !says("binary version") && !says("header"))
      return excerptOf(said);
  }
  return std::nullopt;
}

}  // namespace

bool needsMoreThan(Layouts layouts, const Module& module) {
  const Words words = withoutNewerDeclarations(module);
  return complaintAbout(words, layouts) != complaintAbout(words);
}

std::string newerPartsOf(const Module& module) {
  std::vector<std::string> names;
  if (module.version > newestVersion && (module.version & 0xffff00ff) == 0x10000)
    names.push_back(fmt::format("SPIR-V 1.{}", module.version >> 8 & 0xff));
  for (const Instruction& instruction : module.instructions) {
    if (std::string name = newerName(instruction); !name.empty()) names.push_back(std::move(name));
  }
  return fmt::format("{}", fmt::join(names, " and "));
}

void validate(const Words& words, const std::string& shownAs) {
  const auto refuse = [&](const std::string& complaint) {
    if (complaint.empty()) return;
    throw InputError(fmt::format("{} is not valid SPIR-V, {}", shownAs, complaint));
  };
  std::string complaint = complaintAbout(words);
  if (complaint.empty()) return;
  const Module module{words[1], words[3],
                      simulator::split(words).value_or(std::vector<Instruction>())};
  const std::string newer = newerPartsOf(module);
  if (newer.empty()) refuse(complaint);

  complaint = complaintAbout(withoutNewerDeclarations(module));
  if (complaint.empty()) return;
  if (const auto newerComplaint = complaintOfNewerTools(words)) return refuse(*newerComplaint);
  throw Unavailable(fmt::format(
      "{} uses {}, and ulpine is built with SPIRV-Tools {}, which is too old to read it ({}); {}",
      shownAs, newer, spvSoftwareVersionString(), complaint, newerToolsAdvice));
}

}  // namespace ulpine::shader

// A validated SPIR-V module, as a list of instructions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/simulator/instruction.h"

namespace ulpine::shader {

using simulator::Id, simulator::Instruction, simulator::Words;

struct Module {
  std::uint32_t version = 0;  ///< 0x10500 for SPIR-V 1.5.
  Id bound = 0;               ///< Above every id.
  std::vector<Instruction> instructions;

  Words words() const;
  /// The decoration's first value, 0 if it has none, or nothing if `target` is not so decorated.
  std::optional<std::uint32_t> decoration(Id target, spv::Decoration kind) const;
  std::optional<std::uint32_t> decoration(Id structure, std::uint32_t member,
                                          spv::Decoration kind) const;
  /// Empty if names were stripped.
  std::string nameOf(Id target) const;
  std::string nameOf(Id structure, std::uint32_t member) const;
  const Instruction& definitionOf(Id id) const;
  /// The instructions of a function and of all that it calls, each callee's after its first call.
  std::vector<const Instruction*> reachableFrom(Id function) const;
};

/// Throws InputError, starting with `shownAs`, unless the bytes are valid SPIR-V for Vulkan; or
/// Unavailable, if they are too new to tell.
Module parseModule(const std::string& bytes, const std::string& shownAs);

/// From SPIR-V's assembly language.
Module assemble(const std::string& text);

/// One of the two in compiler.h.
using Compiler = std::function<std::string(const std::vector<std::string>&, const std::string&)>;

/// Whether the pass's source is SPIR-V.
bool isCompiled(const Pass& pass);

/// The module of a pass's .spv file, or of its GLSL.
Module moduleOf(const Pass& pass, const Compiler& compiler);

}  // namespace ulpine::shader

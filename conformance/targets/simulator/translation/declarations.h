// A module's instructions, and what its annotations say of each id.
#pragma once

#include <map>
#include <unordered_map>

#include "conformance/targets/simulator/instruction.h"

namespace ulpine::simulator {

/// Throws InputError.
[[noreturn]] void malformed(const std::string& why);
/// Throws Unavailable.
[[noreturn]] void lacks(const std::string& what);

class Declarations {
 public:
  /// Stands for an id itself, in the place of one of its members.
  static constexpr std::uint32_t whole = UINT32_MAX;

  /// Refuses a capability that the simulator lacks.
  explicit Declarations(std::span<const std::uint32_t> words);

  const std::vector<Instruction>& instructions() const { return instructions_; }
  const Instruction& definitionOf(Id id) const { return *definitions_.at(id); }
  /// The decoration's first value, 0 if it has none, or nothing if it is absent.
  std::optional<std::uint32_t> decoration(Id id, spv::Decoration kind,
                                          std::uint32_t member = whole) const;
  /// Empty if names were stripped.
  std::string nameOf(Id id, std::uint32_t member = whole) const;
  /// The function of the compute entry point that has this name.
  Id entryPoint(const std::string& name) const;

 private:
  void annotate(const Instruction& instruction);

  std::vector<Instruction> instructions_;
  std::unordered_map<Id, const Instruction*> definitions_;
  /// By id, member and kind.
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> decorations_;
  std::map<std::pair<Id, std::uint32_t>, std::string> names_;
};

}  // namespace ulpine::simulator

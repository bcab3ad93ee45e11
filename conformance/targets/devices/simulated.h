// The selectors that name a simulator in the place of a real device.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace ulpine {

/// Those of real devices, the commonest first.
inline constexpr std::array<unsigned, 6> subgroupSizes{32, 64, 16, 8, 128, 4};

/// "sim", "sim32", "sim32-ieee", "sim32-instep"
struct SimulatorChoice {
  /// Unset for all of them. A device then has the first.
  std::optional<unsigned> subgroupSize;
  /// Whether division and built-in functions round to nearest, and subnormals are kept.
  bool ieee = false;
  /// Whether a workgroup's invocations keep in step, and workgroups run from the first to the last.
  bool inStep = false;

  /// Nothing unless it starts with "sim". Throws InputError if it then goes on wrongly.
  static std::optional<SimulatorChoice> parse(const std::string& selector);
  std::string selector() const;
};

}  // namespace ulpine

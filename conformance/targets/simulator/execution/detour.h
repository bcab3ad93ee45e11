// A branch on an undefined value is harmless if all that hangs on it is the invocation's own
// variables, and those are then thrown away. The usual argmax by subgroupShuffleDown does just that
// in its upper lanes. So such a branch makes those variables undefined, and is no finding yet.
#pragma once

#include "conformance/targets/simulator/code.h"

namespace ulpine::simulator {

/// The blocks between a branch and the one in which all its ways meet again.
struct Detour {
  std::uint32_t join;
  /// Of two ways, if the other goes straight to `join` or only makes the assignments `otherwise`.
  std::optional<std::uint32_t> onlySide;
  std::map<Slot, Slot> otherwise;
  /// All that those blocks may assign.
  std::vector<Slot> slots;
};

/// Nothing if the blocks do anything that another invocation could see, or leave a loop.
std::optional<Detour> detourFrom(const Code& code, std::uint32_t block);

}  // namespace ulpine::simulator

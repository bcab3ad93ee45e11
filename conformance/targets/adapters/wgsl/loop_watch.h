// Mesa 22's lavapipe gives an invocation 65,535 loop iterations in all, and after that ends each
// loop in its first round without a word. A short loop on the way out shows whether that happened.
#pragma once

#include <cstdint>

#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine::wgsl {

/// The buffer that a watched shader needs, writable.
struct LoopWatch {
  /// Read from memory, so that no compiler unrolls the loop.
  std::uint32_t rounds = 4;
  std::uint32_t cutShort = 0;
};

/// Adds that loop wherever `entry` ends, and a LoopWatch at `binding` of group 0.
Edits watchLoops(const Source& source, const Declaration& entry, std::uint32_t binding);

}  // namespace ulpine::wgsl

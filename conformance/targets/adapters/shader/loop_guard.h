// Mesa 22's lavapipe gives each subgroup one budget of loop iterations, and once that is spent ends
// every loop after its first. So a last loop, run after the shader, tells whether any was cut
// short: no counter of ours could, since the driver unrolls some loops and runs others masked.
#pragma once

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

/// What the added loop finds in its buffer.
struct GuardState {
  std::uint32_t iterations = 4;  ///< In memory, so that no compiler can unroll the loop.
  std::uint32_t cutShort = 0;    ///< Set by any invocation that ran fewer.
};

/// Makes the entry point `function` run that loop as it ends, with a `GuardState` at `binding`.
Module withLoopGuard(Module module, Id function, std::uint32_t binding);

/// A shader, "main", that has nothing but the guard, at binding 0.
Module loopProbe();

}  // namespace ulpine::shader

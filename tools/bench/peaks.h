// Arithmetic that never leaves the registers, on the CPU's best instruction set.
#pragma once

namespace ulpine::bench {

enum class Arithmetic { fusedF32, fusedF64, unfusedF64 };

/// Keeps this thread busy for a millisecond or two, and returns how many operations it did.
double saturate(Arithmetic arithmetic);

}  // namespace ulpine::bench

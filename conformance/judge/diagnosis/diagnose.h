// Naming the likely cause of a failure.
#pragma once

#include "conformance/judge/diagnosis/experiments.h"

namespace ulpine {

/// How many times a call is run to see a fault that comes and goes.
inline constexpr std::size_t raceRounds = 200;

/// See `Failure`'s members.
struct Cause {
  std::string kind, text, weakestProfile;
};

/// The cause is empty where no hypothesis fits. `replay` holds the smallest case, and gains the
/// earlier calls or the repetitions that the fault needs.
Cause diagnose(Experiments& experiments, Replay& replay);

}  // namespace ulpine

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

/// For outputs that a user gave, when the kernel cannot be run again. It takes a few seconds at
/// most.
Cause diagnoseGiven(const Case& testCase, std::span<const Tensor> after, const Profile& profile,
                    const Fault& fault);

}  // namespace ulpine

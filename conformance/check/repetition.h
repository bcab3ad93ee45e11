// Whether a call gives the same bits a second time, and for its last row alone.
#pragma once

#include "conformance/check/shrink.h"
#include "conformance/report/report.h"

namespace ulpine {

/// Makes those two calls for `met`, which has passed, and notes in `result` what they show. `met`
/// becomes a failure if either goes wrong, or breaks the claim that `result` holds.
void repeat(Rig& rig, Counterexample& met, const Profile& profile, const Expectation& expectation,
            Result& result);

/// Whether `fault` is such a broken claim, which no single call shows.
bool needsRepetition(const Fault& fault);

}  // namespace ulpine

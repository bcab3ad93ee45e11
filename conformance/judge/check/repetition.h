// Whether a call gives the same bits a second time, and for its last rows alone.
#pragma once

#include "conformance/judge/check/shrink.h"
#include "conformance/judge/result.h"

namespace ulpine {

/// Makes those two calls for `met`, which has passed, and notes in `result` what they show. `met`
/// becomes a failure if either goes wrong, or breaks the claim that `result` holds.
void repeat(Harness& harness, Counterexample& met, const Profile& profile, Result& result);

/// Whether a claim that `result` holds makes `testCase` worth repeating: one is yet to be tried, or
/// the inputs are such that another order of summation gives other bits.
bool testsClaims(const Case& testCase, const Result& result);

/// Why one of the claims that `result` holds has not been tested; empty if all have.
std::string untestedClaim(const Result& result);

/// Whether `fault` is such a broken claim, which no single call shows.
bool needsRepetition(const Fault& fault);

}  // namespace ulpine

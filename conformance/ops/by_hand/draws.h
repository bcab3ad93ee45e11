// Aiming a sampler's random draw.
#pragma once

#include "conformance/cases/draft.h"

namespace ulpine {

/// The state whose next draw has the leading bits of `fraction`, which is brought into [0, 1).
std::uint64_t stateDrawing(double fraction, Random& random);

/// Aims the draw of a case of sample_top_k beyond either end of some token's exact interval, by
/// `share` of what the bound allows there.
void aimPastEdge(Case& testCase, const Profile& profile, double share, std::uint64_t seed);

/// That share for a token that the bound allows; 0 if the draw is within its exact interval.
double sharePastEdge(const Case& testCase, const Profile& profile, std::span<const Tensor> after);

}  // namespace ulpine

// The second half of attention: a causal softmax of uncertain scores, applied to values.
#pragma once

#include "conformance/oracle/sums.h"

namespace ulpine {

/// One head's y[t, dim] from its scores[t, keys] and v[keys, dim]. The last query sees every key.
/// `explain attention` has the derivation.
std::vector<Estimate> estimateMix(std::span<const Estimate> scores, FloatMatrix v,
                                  const Profile& profile, bool withTypical);

}  // namespace ulpine

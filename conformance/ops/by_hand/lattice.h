// The errors of a transducer's lattice, solved in log space. rnnt_loss's descriptor derives them.
#pragma once

#include <cstdint>
#include <span>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"
#include "reference/math/rnnt_loss.h"

namespace ulpine {

/// One sequence of a batch, cut to its lengths.
struct Utterance {
  std::size_t index, frames;
  std::span<const std::int32_t> labels;
};

/// Returns the utterance's loss, and sets its nodes in `dx`. Like `x` and `truth`, `dx` is the
/// whole batch's.
Estimate estimateUtterance(const Utterance& utterance, reference::math::RnntShape shape,
                           std::span<const double> x, const reference::math::RnntResult& truth,
                           const Profile& profile, std::span<Estimate> dx);

}  // namespace ulpine

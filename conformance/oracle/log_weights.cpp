#include "conformance/oracle/log_weights.h"

#include "reference/math/functions.h"

namespace ulpine {

LogWeights::LogWeights(std::span<const double> x, const Profile& profile, bool withTypical)
    : x_(x),
      weights_(x, profile),
      rounding_(profile.rounding()),
      logTotal_(reference::math::log(weights_.total())),
      sharedError_(weights_.totalError() + profile.log(logTotal_ + weights_.totalError())) {
  if (!withTypical) return;
  sharedTypical_ = weights_.typicalTotalError() + profile.log(logTotal_) / 2;
  for (std::size_t j = 0; j < x.size(); ++j) {
    sharedTypical_ += weights_.probabilities()[j] * weights_.typicalWeightError(j);
  }
}

double LogWeights::error(std::size_t j) const {
  return sharedError_ + rounding_ * (magnitude(j) + std::abs(weights_.largest()) + 4 * depth(j));
}

double LogWeights::typicalError(std::size_t j) const {
  const double own = rounding_ * (magnitude(j) + depth(j));
  return std::sqrt(sharedTypical_ * sharedTypical_ + own * own);
}

}  // namespace ulpine

#include "conformance/ops/by_hand/log_weights.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "conformance/oracle/cell.h"
#include "reference/ordered/elementwise.h"

namespace ulpine {

LogWeights::LogWeights(std::span<const double> x, const Profile& profile)
    : x_(x), rounding_(profile.rounding()), largest_(std::ranges::max(x)) {
  std::vector<double> weights(x.size());
  std::ranges::transform(x, weights.begin(), [&](double logit) { return logit - largest_; });
  reference::ordered::exp(std::span(weights));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double expAtZero = profile.builtinExp(0), expSlope = profile.builtinExp(1) - expAtZero;
  double live = 0, inherited = 0;
  for (std::size_t j = 0; j < x.size(); ++j) {
    live += x[j] - largest_ > -104;
    if (weights[j] > 0)
      inherited += weights[j] * growthOf(3 * rounding_ * (std::abs(x[j]) + std::abs(largest_)) +
                                         expAtZero + expSlope * (largest_ - x[j]));
  }
  const double totalError =
      inherited / total + live * (expAtZero + rounding_ + profile.accumulation());
  logTotal_ = reference::math::log(total);
  sharedError_ = totalError + profile.log(logTotal_ + totalError);
}

}  // namespace ulpine

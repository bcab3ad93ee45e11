#include "conformance/oracle/weights.h"

#include "reference/math/functions.h"
#include "reference/ordered/elementwise.h"
#include "reference/spec/elementary.h"

namespace ulpine {

namespace math = reference::math;

Weights::Weights(std::span<const double> x, const Profile& profile)
    : x_(x),
      profile_(profile),
      p_(x.size()),
      errors_(x.size()),
      largest_(reference::largest(x.size(), [&](std::size_t j) { return x[j]; })) {
  double live = 0, total = 0, inherited = 0, dropped = 0;
  for (std::size_t j = 0; j < x.size(); ++j) {
    p_[j] = x[j] - largest_;
    live += p_[j] > -104;
    if (x[j] != -infinity)
      errors_[j] = 3 * profile.rounding() * reach(j) + profile.builtinExp(p_[j]);
  }
  reference::ordered::exp(std::span(p_));
  for (const double weight : p_) total += weight;
  std::vector<double> growths = errors_;
  math::expm1Each(growths);
  const double step = profile.accumulation();
  for (std::size_t j = 0; j < x.size(); ++j) {
    const double p = p_[j] /= total;
    if (p > 0) inherited += p * growths[j];
    dropped += p < step ? p : 0;
  }
  live_ = live;
  total_ = total;
  inheritedError_ = inherited;
  typicalTotalError_ = step * std::sqrt(live) + profile.drift(live) + dropped;
}

double Weights::summingError() const {
  return live_ * (profile_.builtinExp(0) + profile_.rounding() + profile_.accumulation());
}

double Weights::typicalWeightError(std::size_t j) const {
  if (x_[j] == -infinity) return 0;
  const double exponent = profile_.rounding() * reach(j);
  const double function = profile_.typicalExp(x_[j] - largest_);
  return std::sqrt(exponent * exponent + function * function);
}

void Weights::estimate(std::span<Estimate> out) const {
  const double shared = typicalTotalError_, summed = totalError();
  std::vector<double> growths = errors_;
  for (double& error : growths) error += summed;
  math::expm1Each(growths);
  for (std::size_t j = 0; j < p_.size(); ++j) {
    const double p = p_[j], own = typicalWeightError(j), growth = growths[j];
    out[j] = {p, p * growth + underflow(p / (1 + growth)), 0,
              p * std::sqrt(own * own + shared * shared) + underflow(p)};
  }
}

}  // namespace ulpine

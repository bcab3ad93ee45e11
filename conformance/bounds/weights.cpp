#include "conformance/bounds/weights.h"

#include "reference/math/functions.h"

namespace ulpine {

namespace math = reference::math;

Weights::Weights(std::span<const double> x, const Profile& profile)
    : x_(x),
      profile_(profile),
      p_(x.size()),
      largest_(reference::largest(x.size(), [&](std::size_t j) { return x[j]; })) {
  for (std::size_t j = 0; j < x.size(); ++j) {
    p_[j] = reference::exp(x[j] - largest_);
    total_ += p_[j];
    live_ += x[j] - largest_ > -104;
  }
  const double step = profile.accumulation();
  double dropped = 0;
  for (std::size_t j = 0; j < x.size(); ++j) {
    const double p = p_[j] /= total_;
    if (p > 0) inheritedError_ += p * math::expm1(weightError(j));
    if (p < step) dropped += p;
  }
  typicalTotalError_ = step * std::sqrt(live_) + profile.drift(live_) + dropped;
}

double Weights::reach(std::size_t j) const {
  return x_[j] == -infinity ? 0 : std::abs(x_[j]) + std::abs(largest_);
}

double Weights::weightError(std::size_t j) const {
  if (x_[j] == -infinity) return 0;
  return 3 * profile_.rounding() * reach(j) + profile_.builtinExp(x_[j] - largest_);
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

Estimate Weights::probability(std::size_t j) const {
  const double p = p_[j], own = typicalWeightError(j), shared = typicalTotalError_;
  const double growth = math::expm1(weightError(j) + totalError());
  return {p, p * growth + underflow(p / (1 + growth)), 0,
          p * std::sqrt(own * own + shared * shared) + underflow(p)};
}

}  // namespace ulpine

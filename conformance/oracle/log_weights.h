// Log-probabilities: the part of the derivation that log_softmax and the losses share.
#pragma once

#include "conformance/oracle/weights.h"

namespace ulpine {

/// The errors of yⱼ = xⱼ − m − L in one row, where m is its maximum and L = log Σ exp(x − m).
/// log_softmax's descriptor derives them.
class LogWeights {
 public:
  /// The typical errors cost another pass, so they are optional.
  LogWeights(std::span<const double> x, const Profile& profile, bool withTypical = false);

  const Weights& weights() const { return weights_; }
  /// L
  double logTotal() const { return logTotal_; }
  /// |xⱼ| + |m| + L, the magnitude of what cancels in yⱼ.
  double magnitude(std::size_t j) const { return weights_.reach(j) + logTotal_; }

  /// The worst and the typical absolute error of yⱼ, for a finite xⱼ.
  double error(std::size_t j) const;
  double typicalError(std::size_t j) const;

 private:
  /// |yⱼ|
  double depth(std::size_t j) const { return weights_.largest() - x_[j] + logTotal_; }

  std::span<const double> x_;
  Weights weights_;
  double rounding_, logTotal_, sharedError_, sharedTypical_ = 0;
};

}  // namespace ulpine

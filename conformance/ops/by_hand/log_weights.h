// The errors of one row of log-probabilities, for a lattice that is made of many.
#pragma once

#include <cmath>
#include <span>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// Of yⱼ = xⱼ − m − L, where m is the row's maximum and L = log Σ exp(x − m). Each weight's
/// logarithm is off by a = (3(|x| + |m|) + 8)u, and an online sum by 10u for each of the n that f32
/// can hold. The longest way on is in base 2, which rounds at |x|, |m| and |m| + L, and four times
/// at |y|:
///     H = Σⱼpⱼ·expm1(aⱼ) + u(10n + 9L + |x| + 2|m| + 4|y|).
class LogWeights {
 public:
  LogWeights(std::span<const double> x, const Profile& profile);

  /// |xⱼ| + |m| + L, the magnitude of what cancels in yⱼ.
  double magnitude(std::size_t j) const { return std::abs(x_[j]) + std::abs(largest_) + logTotal_; }
  double error(std::size_t j) const {
    return sharedError_ +
           rounding_ * (magnitude(j) + std::abs(largest_) + 4 * (largest_ - x_[j] + logTotal_));
  }

 private:
  std::span<const double> x_;
  double rounding_, largest_, logTotal_, sharedError_;
};

}  // namespace ulpine

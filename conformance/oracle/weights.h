// Exponential weights: the part of the derivation that softmax, attention and the losses share.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// The weights wⱼ = exp(xⱼ − m) of one row, whose largest entry m is finite.
class Weights {
 public:
  Weights(std::span<const double> x, const Profile& profile);

  double largest() const { return largest_; }
  /// Σw and w/Σw, with the specification's bits.
  double total() const { return total_; }
  std::span<const double> probabilities() const { return p_; }
  /// n: the entries whose weight an f32 can hold.
  double live() const { return live_; }

  /// dⱼ = |xⱼ| + |m|, the magnitude at which the exponent is rounded; 0 for −∞.
  double reach(std::size_t j) const {
    return x_[j] == -infinity ? 0 : std::abs(x_[j]) + std::abs(largest_);
  }
  /// aⱼ: the worst error of log wⱼ.
  double weightError(std::size_t j) const { return errors_[j]; }
  /// The worst error of log Σw that summing and rescaling cause: 10nu.
  double summingError() const;
  /// The worst error of log Σw in all: Σp·expm1(a) + 10nu.
  double totalError() const { return inheritedError_ + summingError(); }

  /// Typical relative errors of wⱼ and of Σw.
  double typicalWeightError(std::size_t j) const;
  double typicalTotalError() const { return typicalTotalError_; }

  /// Writes each pⱼ as an output.
  void estimate(std::span<Estimate> out) const;

 private:
  std::span<const double> x_;
  const Profile& profile_;
  std::vector<double> p_, errors_;
  double largest_, total_ = 0, live_ = 0, inheritedError_ = 0, typicalTotalError_ = 0;
};

inline constexpr std::string_view softmaxBound = "3d + 8 + 10n ULP";
inline constexpr std::string_view softmaxDerivation =
    R"(With m the row's maximum, a kernel may form exp(x − m) as exp2(x·log₂e − m·log₂e), which rounds
three times at the magnitude d = |x| + |m|. The built-in function adds 4 ULP, so the weight's
logarithm is off by at most a = (3d + 8)u. An online sum may rescale at each of the n entries
within 104 of m (smaller weights are 0 in f32), at the cost of an exp, a product and an addition,
10u each time; the first entry needs none of them, which pays for the division. The sum's
logarithm is then off by at most Σⱼpⱼ·expm1(aⱼ) + 10nu, and

    H = p·expm1(a + Σⱼpⱼ·expm1(aⱼ) + 10nu).

Typically these errors are independent, the function's is half of its 8u, and entries below the
sum's last place are dropped:

    σ = p·(u·√(d² + 16 + n) + Σ{pⱼ : pⱼ < u}).)";

}  // namespace ulpine

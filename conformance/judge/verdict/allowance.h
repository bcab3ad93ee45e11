// How far a stored result may be from an estimate. Whatever judges an element goes by this.
#pragma once

#include <algorithm>
#include <optional>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// The power of two at or below finite `x`, from `least` up.
template <class Real>
Real binadeOf(Real x, double least) {
  return real::max(real::masked(x, 0x7ff0000000000000), least);
}

/// For one floating type under one profile.
struct Allowance {
  Allowance(Type type, const Profile& profile);

  double largest, smallestNormal;
  /// The type's spacing at 1.
  double epsilon;
  /// What rounding an f32 result to the type may add, in its ULPs.
  double storageUlps;
  /// A float of 8 bits is only ever converted to, and no conversion drops its subnormals.
  bool flushes;

  template <class Real>
  Real ulp(Real x) const {
    return epsilon * binadeOf(x, smallestNormal);
  }

  /// What the rounding to 16 bits can explain of the error in `got`, where a right result is at
  /// most `reach` in magnitude.
  template <class Real>
  Real roundingOf(Real reach, Real got) const {
    return storageUlps == 0 ? Real() : storageUlps * ulp(real::min(real::abs(got), reach));
  }
  double roundingOf(const Estimate& estimate, double got) const {
    return roundingOf(std::abs(estimate.value) + estimate.limit(), got);
  }
  /// The farthest that a right answer may be from the value.
  double radiusOf(const Estimate& estimate) const {
    return estimate.limit() + roundingOf(estimate, infinity);
  }

  /// Whether the infinity of the given sign is within the limit. A sum that cancels may reach both.
  bool mayOverflow(const Estimate& estimate, double sign) const {
    return (sign > 0 ? estimate.value : -estimate.value) + estimate.limit() > largest;
  }
  /// Whether a zero may be a subnormal result that was flushed.
  bool mayFlush(const Estimate& estimate) const {
    return flushes && std::abs(estimate.value) - estimate.limit() < smallestNormal;
  }
};

/// The limit as an interval, for those who apply it without ulpine; nothing if the element is not
/// judged. It is a little wider than the gate where a 16-bit result may be flushed or lies just
/// above a power of two.
std::optional<std::pair<double, double>> acceptedRange(const Estimate& estimate, Type type,
                                                       const Profile& profile);

}  // namespace ulpine

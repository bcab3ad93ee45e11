// sigmoid_bwd, for one element. The forward function is in functions.h.
#pragma once

#include "reference/math/functions.h"

namespace ulpine::reference::math {

/// From the forward output `y`.
constexpr double sigmoidBwd(double y, double dy, double dx) { return dx + dy * (y * (1 - y)); }

/// The derivative of x·sigmoid(w(x)), which is σ(w)·(1 + x·w′·σ(−w)), from w and x·w′. The bracket
/// crosses zero, so there the result is accurate only relative to σ(w).
inline double gatedSlope(double w, double xTimesSlope) {
  const double open = sigmoid(w), shut = sigmoid(-w);
  return open == 0 || shut == 0 ? open : open * (1 + xTimesSlope * shut);
}

}  // namespace ulpine::reference::math

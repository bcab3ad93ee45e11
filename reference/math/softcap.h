// softcap and softcap_bwd, for one element.
#pragma once

#include "reference/math/functions.h"

namespace ulpine::reference::math {

inline double softcap(double x, double cap) { return cap * tanh(x / cap); }

/// 1 − (y/cap)² from the forward output `y`, factored so that it does not cancel near ±cap.
constexpr double softcapSlope(double y, double cap) { return (cap - y) * (cap + y) / (cap * cap); }

constexpr double softcapBwd(double y, double dy, double dx, double cap) {
  return dx + dy * softcapSlope(y, cap);
}

}  // namespace ulpine::reference::math

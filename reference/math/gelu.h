// gelu_bwd, for one element. The forward function is in functions.h.
#pragma once

#include "reference/math/sigmoid.h"

namespace ulpine::reference::math {

inline double geluSlope(double x) {
  const double cubic = constants::geluCubic * x * x * x, twice = 2 * constants::geluScale;
  return gatedSlope(twice * (x + cubic), twice * (x + 3 * cubic));
}

inline double geluBwd(double x, double dy, double dx) { return dx + dy * geluSlope(x); }

}  // namespace ulpine::reference::math

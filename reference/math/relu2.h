// relu2 and relu2_bwd, for one element. NaN stays NaN.
#pragma once

namespace ulpine::reference::math {

constexpr double relu2(double x) { return x <= 0 ? 0 : x * x; }
constexpr double relu2Slope(double x) { return x <= 0 ? 0 : 2 * x; }
constexpr double relu2Bwd(double x, double dy, double dx) { return dx + dy * relu2Slope(x); }

}  // namespace ulpine::reference::math

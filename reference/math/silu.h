// silu, silu_bwd and swiglu, for one element.
#pragma once

#include "reference/math/sigmoid.h"

namespace ulpine::reference::math {

inline double silu(double x) { return x == -infinity ? -0.0 : x * sigmoid(x); }
inline double siluSlope(double x) { return gatedSlope(x, x); }
inline double siluBwd(double x, double dy, double dx) { return dx + dy * siluSlope(x); }
inline double swiglu(double gate, double up) { return silu(gate) * up; }

}  // namespace ulpine::reference::math

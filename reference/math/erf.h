// The error function and gelu_erf, to a few ULP relative, tails included, with no libm.
#pragma once

namespace ulpine::reference::math {

double erf(double x);
double erfc(double x);

/// Φ(x) = erfc(−x/√2)/2, without the x² ULP that rounding x/√2 would cost in the tail.
double normalCdf(double x);

/// x·Φ(x).
double geluErf(double x);

}  // namespace ulpine::reference::math

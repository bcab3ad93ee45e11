// The error function, to a few ULP relative, tails included, with no libm.
#pragma once

namespace ulpine::reference::math {

double erf(double x);
double erfc(double x);

}  // namespace ulpine::reference::math

// Elementary functions in binary64 that do not cancel, and use no libm, so that their bits are the
// same on every machine. Each is right to a few ULP, relative, over its whole range, with IEEE
// 754's answers at zeros, infinities and NaN. functions_test.cpp holds each one to a figure, with
// MPFR.
#pragma once

#include "reference/spec/elementary.h"

namespace ulpine::reference::math {

using reference::exp;

double expm1(double x);
double log(double x);
double log1p(double x);
double tanh(double x);

/// 1/(1 + e⁻ˣ).
double sigmoid(double x);

}  // namespace ulpine::reference::math

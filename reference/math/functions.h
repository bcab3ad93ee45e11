// Elementary functions in binary64 that do not cancel, and use no libm, so that their bits are the
// same on every machine. Each is right to a few ULP, relative, over its whole range, with IEEE
// 754's answers at zeros, infinities and NaN. functions_test.cpp holds each one to a figure, with
// MPFR.
#pragma once

#include <span>

#include "reference/spec/elementary.h"

namespace ulpine::reference::math {

using reference::exp;

double expm1(double x);
double log(double x);
double log1p(double x);
double tanh(double x);

/// `expm1` of each element, in place and with the same bits, several times as fast.
void expm1Each(std::span<double> xs);

/// 1/(1 + e⁻ˣ).
double sigmoid(double x);

/// The tanh form, as x·sigmoid(w) with w = 2√(2/π)·(x + 0.044715x³). Below 0 the few ULP of error
/// in w become |w| times as many in the result, as would one ULP of error in x.
double gelu(double x);

}  // namespace ulpine::reference::math

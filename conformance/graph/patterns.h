// Where honest kernels use another algorithm than the formula's own steps, the graph takes the form
// of that algorithm, so that its errors are the ones that are bounded.
//
//   1/(1 + eᶻ), log(1 + eᶻ)     sigmoid and softplus, which do not overflow
//   eᴬ/Σeᴮ, log Σeᴮ             with a maximum taken off, whose own error cancels
//   Σeˢ·v/Σeˢ                   attention, whose result is a mean of v whatever the errors of s
//   … ± tanh z, … ± erf z       right to the last place of 1 only, as exp and erfc give them
#pragma once

#include "conformance/graph/builder.h"

namespace ulpine {

/// As the `id` of a function: it is a term of a sum. It is the logarithm of a sum of weights. Or
/// it is all that an output is, of an input.
inline constexpr int insideSum = 1, ofWeights = 2, alone = 3;

/// Whether one of its terms takes off a maximum.
bool isBelowMaximum(const Edge& exponent);

void simplifyTerms(Builder& builder, Parts& terms);
std::optional<Edge> recogniseQuotient(Builder& builder, Parts factors);
/// `op` is log or log1p.
std::optional<Edge> recogniseLogarithm(Builder& builder, Operator op, const Edge& argument);

}  // namespace ulpine

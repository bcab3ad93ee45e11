// The steps that activations and their gradients are made of. Each takes and gives an Estimate.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/cases/case.h"

namespace ulpine {

/// 1/(1 + e⁻ˣ), relative to its value. The op sigmoid has the derivation.
Estimate estimateSigmoid(double x, const Profile& profile);
/// x times that.
Estimate estimateSilu(double x, const Profile& profile);

/// `factor`, which is exact, times `other`, rounded once.
Estimate estimateScaled(double factor, const Estimate& other, const Profile& profile);

/// `old`, which is exact, plus `term`, rounded once.
Estimate estimateAdded(double old, const Estimate& term, const Profile& profile);

/// The same for a term of two parts, which may join `old` one after the other.
Estimate estimateAddedInParts(double old, const Estimate& term, const Profile& profile);

/// The operands of a backward op, which reads the forward op's `saved`: its x or its y.
std::vector<Operand> gradientOperands(std::string saved);

/// dx + dy·slope(saved), for an op with those operands.
Expectation expectGradient(const Case& subject, const Profile& profile,
                           const std::function<Estimate(double)>& slope);

/// The oracle of a backward op that has no scalars.
std::function<Expectation(const Case&, const Profile&)> gradientOf(
    Estimate (*slope)(double saved, const Profile&));

}  // namespace ulpine

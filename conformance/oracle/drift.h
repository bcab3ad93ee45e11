// What σ leaves out. It takes roundings to be independent, which on constant, sorted or periodic
// data they are not. So the data is asked. docs/bounds.md explains the working limit that follows.
#pragma once

#include <span>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// What a drift adds to σ, so that the working limit is 16σ + 4·drift.
inline constexpr double sigmasOfDrift = 4 / workingSigmas;

/// The largest error that a few honest orders reach as they add up `terms`.
double driftOfSum(std::span<const double> terms, Precision accumulator);
/// The same for a mean that is kept up as the terms come, in units of their sum.
double driftOfRunningMean(std::span<const double> terms);

/// The worst that rescaling can do to an online softmax's sum of `weights`, from either end, for
/// each unit of relative error in one rescaling. It happens only where the maximum changes.
double rescaledWeightOf(std::span<const double> weights);

/// Whether a sum of these values, or of their magnitudes, drifts well past its σ. Products of two
/// lines of which neither does round independently.
bool isPatterned(std::span<const double> values);

/// The typical error of Σ weights·values, where each value is off by its `errors`. Values that are
/// the same to within those are off alike.
double sharedErrorOf(std::span<const double> values, std::span<const double> errors,
                     std::span<const double> weights);

}  // namespace ulpine

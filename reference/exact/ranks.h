// The ops that choose among scores.
#pragma once

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

/// The indices of x[n] from the largest value down, the lower index first among equals.
std::vector<Index> ranking(const Values& x, Index n);

/// The values of x[n] from the largest down, and then −∞ without end.
Values descending(const Values& x, Index n);

/// n + 1 sums of the weights exp((x − max)/temperature): of those before each index, and of all.
/// Scores below `threshold` weigh nothing.
std::vector<Real> runningWeights(const Values& x, Index n, const Real& threshold,
                                 const Real& temperature);

/// The token that a `draw` in [0, 1) gives among the scores that reach the k-th largest.
Index sampleTopK(const Values& x, Index n, Index k, const Real& temperature, const Real& draw);

}  // namespace ulpine::reference::exact

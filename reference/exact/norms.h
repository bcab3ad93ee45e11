// The norms of each row of x[rows, cols].
#pragma once

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

/// Whether ‖x‖ ≤ eps, for one row. The squares of f32 values are exact, and so is the answer.
bool withinEps(const Values& x, Index cols, const Real& eps);

/// x / max(‖x‖, eps)
Values l2Norm(const Values& x, Index cols, const Real& eps);
/// The gradient of dy·l2Norm(x).
Values l2NormBwd(const Values& x, const Values& dy, Index cols, const Real& eps);
/// x / √(‖x‖² + eps)
Values l2NormRsqrt(const Values& x, Index cols, const Real& eps);
/// x·gain / √(mean x² + eps)
Values rmsNorm(const Values& x, const Values& gain, Index cols, const Real& eps);
/// `rmsNorm` of x less its mean, plus bias.
Values layerNorm(const Values& x, const Values& gain, const Values& bias, Index cols,
                 const Real& eps);

}  // namespace ulpine::reference::exact

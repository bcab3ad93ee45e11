// l2_norm, l2_norm_rsqrt and l2_norm_bwd on each row of x[rows, cols]. qk_l2_norm is l2_norm of q
// and of k, with a head as the row.
#pragma once

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// x / max(‖x‖, eps).
Array l2Norm(Values x, std::size_t cols, double eps);

/// x / √(‖x‖² + eps).
Array l2NormRsqrt(Values x, std::size_t cols, double eps);

/// `l2Norm`'s gradient: the part of dy at right angles to x, over ‖x‖; or dy/eps where ‖x‖ ≤ eps.
/// With eps = 0 it is the first branch for any row but a zero one.
Array l2NormBwd(Values x, Values dy, std::size_t cols, double eps);

}  // namespace ulpine::reference::math

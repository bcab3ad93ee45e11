// log_softmax.
#pragma once

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// x − log Σ eˣ for each row of x[rows, cols]. −∞ stays −∞. A result near 0, of an entry that
/// dwarfs the rest, keeps its relative accuracy.
Array logSoftmax(Values x, std::size_t cols);

}  // namespace ulpine::reference::math

// cross_entropy and cross_entropy_bwd of x[rows, cols], with one label below `cols` for each row.
// A row whose label is negative is not read.
#pragma once

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// Σ −logSoftmax(row)[label].
double crossEntropy(Values x, Integers labels, std::size_t cols);

/// softmax − one-hot, or zeros for a negative label.
Array crossEntropyBwd(Values x, Integers labels, std::size_t cols);

}  // namespace ulpine::reference::math

// Rows of logits x[rows, cols], and the losses made of them.
#pragma once

#include <cstdint>
#include <span>

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

/// Labels and lengths. They must outlive any `Values` made from them.
using Integers = std::span<const std::int32_t>;

/// log Σ eˣ over `count` elements.
Real logSumExp(Index count, const Values& x);

Values softmax(const Values& x, Index cols);
Values logSoftmax(const Values& x, Index cols);

/// A row with a negative label adds nothing, and has no gradient.
Real crossEntropy(const Values& x, Integers labels, Index cols);
Values crossEntropyBwd(const Values& x, Integers labels, Index cols);

}  // namespace ulpine::reference::exact

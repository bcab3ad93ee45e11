// The sizes of a call, from the shapes of its inputs.
#pragma once

#include "conformance/cases/op.h"

namespace ulpine {

/// Those that no input's shape shows, such as a stride.
std::vector<std::size_t> hiddenSizesOf(const Op& op);

/// `shapes` are of the operands that are read, and `hidden` has the values of the hidden sizes.
/// Each size comes from the first extent that shows it; whether the others agree is not checked.
Sizes sizesShownBy(const Op& op, const std::vector<Shape>& shapes, const Sizes& hidden);

}  // namespace ulpine

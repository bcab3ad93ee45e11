#pragma once

#include "conformance/cases/op.h"

namespace ulpine {

/// H on inputs of unit scale under `ieee`, in ULPs of the magnitude of the terms: the median over
/// the first output, at a modest shape. "390 ULP at cols=768".
std::string describeBound(const Op& op);

}  // namespace ulpine

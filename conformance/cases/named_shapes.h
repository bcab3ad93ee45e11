// The shapes that a kernel's own conditions point to.
#pragma once

#include <string>
#include <vector>

#include "conformance/cases/plan.h"

namespace ulpine {

/// A kernel that requires "cols == 5120" takes no value of the ladder, and one that requires
/// "cols <= 3000" is likeliest to be wrong at 3000. So for each whole number in a condition, each
/// of its two neighbours, and each size that the condition names, this gives the least shape with
/// that value that `restriction` admits, if there is one within the sizes' reach. Least work first.
std::vector<Sizes> namedShapes(const Op& op, const std::vector<std::string>& conditions,
                               const Restriction& restriction);

}  // namespace ulpine

// Which cases a simulator meets. It is far slower than a driver, and what it looks for shows on the
// smallest cases that cross a kernel's tile and workgroup edges.
#pragma once

#include "conformance/cases/plan.h"

namespace ulpine {

/// Runs a case and gives its cost, in `Observations`' units; or nothing, to have no more.
using Costed = std::function<std::optional<double>(const PlannedCase&)>;

/// Grows each size alone and then all together, and spends the rest of `budget` on those cases of
/// `plan` that are least like the earlier ones. A size grows beyond the budget until the cost has
/// risen, which shows that it has crossed an edge. The same costs always lead to the same cases.
/// Each shape that it makes meets all of `families`.
void visitSmallCases(const Op& op, const ShapeSpace& shapes, std::vector<PlannedCase> plan,
                     const std::vector<std::size_t>& families, double budget, const Costed& run);

}  // namespace ulpine

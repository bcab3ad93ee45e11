// What the indices of a formula can be, at given sizes.
#pragma once

#include <vector>

#include "conformance/graph/formula.h"

namespace ulpine {

struct Interval {
  double low = 0, high = 0;
};

/// The largest n for which values of `operand` from 0 to n stay inside all that they index, and
/// all indices that they are compared with; infinite if there is no limit. `values` has an interval
/// for each operand. A place that even 0 can leave must have a guard, and sets no limit.
double largestIndexIn(std::size_t operand, const Formula& formula, const Sizes& sizes,
                      std::vector<Interval> values);

}  // namespace ulpine

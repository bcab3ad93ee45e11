// What a formula asks of its inputs, if its result is to be a number.
#pragma once

#include "conformance/graph/formula.h"

namespace ulpine {

/// Each is narrower than the one before. A fraction lies between 0 and 1.
enum class Sign { any, nonNegative, positive, fraction };

struct Signs {
  std::vector<Sign> operands, scalars;
};

/// Inputs that go into a logarithm or a root by way of sums and products are kept positive, unless
/// a condition guards them. Where that is not enough, the result is NaN and is not judged.
Signs signsNeededBy(const Formula& formula);

}  // namespace ulpine

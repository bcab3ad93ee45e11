// Experiments on a matrix product that assume no order of summation.
#pragma once

#include "conformance/judge/probe/arithmetic.h"

namespace ulpine::probe {

/// a·b, at the index `position` of a sum.
struct Term {
  std::size_t position;
  double a, b;
};

/// A dot product whose other terms are 0.
using Sum = std::vector<Term>;

struct Product {
  /// Of the inputs and the result.
  Type type;
  /// The terms in a sum: a power of two, and 4 at least.
  std::size_t length;
  std::function<std::vector<double>(const std::vector<Sum>&)> evaluate;
};

Cells examineProduct(const Product& product);

}  // namespace ulpine::probe

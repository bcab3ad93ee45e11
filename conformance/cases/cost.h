// What a formula costs beyond a pass over its operands.
#pragma once

#include "conformance/graph/formula.h"

namespace ulpine {

class Cost {
 public:
  Cost() = default;
  explicit Cost(const Formula& formula);

  /// In elements, where the largest operand has `largest` of them.
  double at(const Sizes& sizes, double largest) const;

 private:
  struct Loop {
    std::vector<const Syntax*> extents;
    double weight;
  };

  std::vector<Loop> loops_;
};

}  // namespace ulpine

// Small random changes to a case that keep it in the domain: the steps of a search.
#pragma once

#include "conformance/cases/draft.h"

namespace ulpine {

/// Integer operands and values that are not finite stay as they are, so labels, lengths, masks and
/// poison keep their meaning.
class Variation {
 public:
  Variation(Random& random, const Domain& domain) : random_(random), domain_(domain) {}

  /// Changes one or more of the elements [from, to) of a floating operand.
  void varyElements(Case& testCase, std::size_t operand, std::size_t from, std::size_t to);
  void varyScalar(Case& testCase, std::size_t scalar);

 private:
  Random& random_;
  Domain domain_;
};

/// Brings each floating value that has left its range back to the nearer end.
void confine(Case& testCase);

}  // namespace ulpine

// A guess at how many workgroups a kernel wants.
#pragma once

#include "conformance/targets/adapters/draft/matching.h"

namespace ulpine::draft {

struct Dispatch {
  std::vector<std::string> groups;
  /// What keeps each axis within the 65,535 workgroups that every device allows.
  std::vector<std::string> limits;
  bool fromBoundsCheck = false;
};

Dispatch guessDispatch(const Op& op, const Signature& signature, const Matching& matching);

}  // namespace ulpine::draft

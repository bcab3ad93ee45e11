// From a failing case to the smallest and plainest one that still fails.
#pragma once

#include "conformance/judge/check/trial.h"

namespace ulpine {

struct Counterexample {
  Case testCase;
  Placement layout;
  Trial trial;
};

/// Reduces the shape, then zeroes and rounds the inputs. `found` was made from `recipe`, and comes
/// back as it is if the fault does not recur.
Counterexample shrink(Harness& harness, Counterexample found, const Recipe& recipe,
                      const Profile& profile, const Restriction& restriction);

}  // namespace ulpine

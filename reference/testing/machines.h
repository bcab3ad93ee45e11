// Runs a test's body as each machine that this one can stand in for would.
#pragma once

#include <hwy/targets.h>
#include <string>

#include "reference/threads/threads.h"

namespace ulpine::reference {

/// The ways of running, such as "AVX2 on 3 threads", under which `holds()` is false.
std::string machinesWhereFalse(auto holds) {
  std::string failures;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const std::size_t threads : {1, 2, 3, 8}) {
      withThreads(threads, [&] {
        if (holds()) return;
        failures += hwy::TargetName(target) + (" on " + std::to_string(threads)) + " threads; ";
      });
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  return failures;
}

}  // namespace ulpine::reference

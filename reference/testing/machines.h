// Runs a test's body as each machine that this one can stand in for would.
#pragma once

#include "reference/targets.h"

#include <hwy/targets.h>

#include "reference/threads/threads.h"
#include "testing.h"

namespace ulpine::reference {

/// Checks `holds()` on every instruction set that the CPU has, with several thread counts.
void checkOnEveryMachine(auto holds) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    for (const std::size_t threads : {1, 2, 3, 8}) {
      bool held = false;
      hwy::SetSupportedTargetsForTest(target);
      withThreads(threads, [&] { held = holds(); });
      hwy::SetSupportedTargetsForTest(0);
      CAPTURE(hwy::TargetName(target), threads);
      CHECK(held);
    }
  }
}

}  // namespace ulpine::reference

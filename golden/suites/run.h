// Answering a suite with a target on this machine.
#pragma once

#include "golden/suites/answers.h"

namespace ulpine {

/// How many answers record a fault, and how many something that was not run.
struct Unanswered {
  std::size_t faults = 0, skipped = 0;
};

/// Runs every case under the behaviour gate, tests any claims of the same bits, and writes one file
/// for each case to the empty `answers`.
Unanswered answerSuite(const std::filesystem::path& folder, const Suite& suite,
                       DeviceUnderTest& dut, const std::filesystem::path& answers,
                       const CheckOptions& options);

}  // namespace ulpine

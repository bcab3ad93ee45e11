// From the first sight of a fault to its report.
#pragma once

#include "conformance/judge/check/dut.h"
#include "conformance/judge/diagnosis/diagnose.h"

namespace ulpine {

/// Shrinks `found`, which was made from `recipe`, names its cause unless that is `known`, and
/// saves its replay file.
Failure explainFailure(DeviceUnderTest& dut, Counterexample found, const Recipe& recipe,
                       const History& history, const Profile& profile,
                       const Restriction& restriction, const CheckOptions& options,
                       const std::optional<Cause>& known = {});

/// Saves `replay` where the options say, and gives the path; empty if they name no folder. A file
/// that cannot be written costs a warning, and not the verdict.
std::string saveFailure(const Replay& replay, const CheckOptions& options);

/// Runs a saved failure on `dut`.
Result runReplay(const Replay& replay, DeviceUnderTest& dut, const CheckOptions& options);

}  // namespace ulpine

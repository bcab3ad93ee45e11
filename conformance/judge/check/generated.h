// Judging an op on generated cases.
#pragma once

#include <span>

#include "conformance/judge/check/dut.h"

namespace ulpine {

/// One result for each device, in order, and after it its simulator's if it is to meet that too.
/// Devices under the same profile share their cases and the oracle's work, and run side by side.
std::vector<Result> checkOp(const Op& op, Type type, std::span<DeviceUnderTest* const> duts,
                            const CheckOptions& options);

}  // namespace ulpine

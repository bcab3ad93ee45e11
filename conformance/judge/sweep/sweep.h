// Every input of a one-argument op. docs/sweeps.md has the rules.
#pragma once

#include "conformance/judge/check/selection.h"

namespace ulpine {

/// Whether the op is y[i] = f(x[i]), with no scalars.
bool takesOneArgument(const Op& op);

/// Sweeps the selected kernels, or all that `dut` has of one argument, and adds the results to
/// `report`. A shard takes some bands of every kernel. `stride` applies to f32 alone. Throws
/// InputError if a selected op takes more arguments.
void sweepKernels(DeviceUnderTest& dut, const Selection& selection, std::uint32_t stride,
                  const CheckOptions& options, Report& report);

}  // namespace ulpine

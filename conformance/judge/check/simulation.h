// Judging a kernel on a simulator, at each subgroup size that can make a difference.
#pragma once

#include "conformance/judge/check/dut.h"
#include "conformance/judge/check/replay.h"

namespace ulpine {

/// For a `dut` that is a simulator. One result stands for all of its subgroup sizes.
Result simulateAlone(DeviceUnderTest& dut, const Op& op, Type type, const CheckOptions& options);

/// Adds `onDriver`, which is `dut`'s own result, and then its simulator's. If the kernel is for
/// another kind of device than `dut`, the simulator's takes its place.
void addWithSimulation(DeviceUnderTest& dut, const Op& op, Result onDriver,
                       const CheckOptions& options, std::vector<Result>& results);

/// Runs a saved failure at each subgroup size of `dut`, which is a simulator.
Result replayOnSimulator(const Replay& replay, DeviceUnderTest& dut, const CheckOptions& options);

}  // namespace ulpine

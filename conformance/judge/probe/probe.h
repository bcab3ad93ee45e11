// What a device's arithmetic really does. docs/probe.md is the guide.
#pragma once

#include "conformance/judge/check/dut.h"
#include "conformance/judge/probe/findings.h"
#include "conformance/targets/worker/worker.h"

namespace ulpine::probe {

/// Examines `dut`, which is `target` opened, through the ops that it offers, and a Vulkan
/// device with probe shaders too. An experiment that crashes or hangs is listed as not measured.
Findings examine(DeviceUnderTest& dut, const Target& target, const WorkerOptions& options);

}  // namespace ulpine::probe

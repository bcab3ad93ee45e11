// The two ways of reaching a device's arithmetic. Each adds to the findings.
#pragma once

#include <functional>

#include "conformance/judge/probe/findings.h"
#include "conformance/judge/verdict/harness.h"

namespace ulpine::probe {

/// The harness's device is the target itself.
void examineOps(Harness& harness, Findings& findings);
/// The harness's device is that of shaders/shader_device.h.
void examineShaders(Harness& harness, Findings& findings);

/// Runs `experiment`. If it throws KernelFault or Unavailable, lists `testCase` as not measured.
void attempt(Findings& findings, const std::string& testCase,
             const std::function<void()>& experiment);

}  // namespace ulpine::probe

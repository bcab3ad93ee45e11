// The two ways of reaching a device's arithmetic. Each adds to the findings.
#pragma once

#include <functional>

#include "conformance/judge/probe/findings.h"
#include "conformance/judge/verdict/rig.h"

namespace ulpine::probe {

/// The rig's device is the target itself.
void examineOps(Rig& rig, Findings& findings);
/// The rig's device is that of shaders/shader_device.h.
void examineShaders(Rig& rig, Findings& findings);

/// Runs `experiment`. If it throws KernelFault or Unavailable, lists `subject` as not measured.
void attempt(Findings& findings, const std::string& subject,
             const std::function<void()>& experiment);

}  // namespace ulpine::probe

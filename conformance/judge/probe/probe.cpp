#include "conformance/judge/probe/probe.h"

#include "conformance/data/errors.h"
#include "conformance/judge/probe/shaders/shader_device.h"
#include "conformance/judge/probe/ways.h"

namespace ulpine::probe {

void attempt(Findings& findings, const std::string& subject,
             const std::function<void()>& experiment) {
  try {
    experiment();
  } catch (const KernelFault& fault) {
    findings.notMeasured.emplace_back(subject, fault.what());
    findings.interrupted = true;
  } catch (const Unavailable& reason) {
    findings.notMeasured.emplace_back(subject, reason.what());
    findings.interrupted = true;
  }
}

Findings examine(Subject& subject, const Target& target, const WorkerOptions& options) {
  Findings findings{subject.label, subject.rig.device().info()};
  if (target.backend == "vulkan") {
    Rig shaders([&] { return openInWorker({shaderBackend, target.selector}, options); });
    examineShaders(shaders, findings);
  }
  examineOps(subject.rig, findings);
  if (target.backend != "vulkan") {
    findings.notMeasured.emplace_back(
        "built-in functions, subgroups, loop limit",
        "no op shows them; for a Vulkan device, probe `vulkan` itself");
  }
  return findings;
}

}  // namespace ulpine::probe

#include "conformance/judge/probe/probe.h"

#include "conformance/data/errors.h"
#include "conformance/judge/probe/shaders/shader_device.h"
#include "conformance/judge/probe/ways.h"

namespace ulpine::probe {

void attempt(Findings& findings, const std::string& testCase,
             const std::function<void()>& experiment) {
  try {
    experiment();
  } catch (const KernelFault& fault) {
    findings.notMeasured.emplace_back(testCase, fault.what());
    findings.interrupted = true;
  } catch (const Unavailable& reason) {
    findings.notMeasured.emplace_back(testCase, reason.what());
    findings.interrupted = true;
  }
}

Findings examine(DeviceUnderTest& dut, const Target& target, const WorkerOptions& options) {
  Findings findings{dut.label, dut.harness.device().info()};
  if (target.backend == "vulkan") {
    Harness shaders([&] { return openInWorker({shaderBackend, target.selector}, options); });
    examineShaders(shaders, findings);
  }
  examineOps(dut.harness, findings);
  if (target.backend != "vulkan") {
    findings.notMeasured.emplace_back(
        "built-in functions, subgroups, loop limit",
        "no op shows them; for a Vulkan device, probe `vulkan` itself");
  }
  return findings;
}

}  // namespace ulpine::probe

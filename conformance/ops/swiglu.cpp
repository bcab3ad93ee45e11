#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto gate = subject.values("gate"), up = subject.values("up");
  return eachElement(gate.size(), [&](std::size_t i) {
    return estimateScaled(up[i], estimateSilu(gate[i], profile), profile);
  });
}

/// A large `up` magnifies whatever is left of a closed gate.
void fillWideUp(Draft& draft) {
  fillWide(draft);
  for (double& gate : draft["gate"]) gate = draft.random.uniform(-110, 30);
}

const Registration swiglu(elementwise({
    .name = "swiglu",
    .result = "silu(gate)·up",
    .operands = {input("gate", {"n"}), input("up", {"n"}), output("y", {"n"})},
    .bound = "17 + 2|gate| ULP",
    .derivation =
        R"(The bound of s = sigmoid gate, and two products in any order:

    H ≤ (17 + 2|gate|(1 − s))u·|y|.

An s below 2⁻¹⁰⁰ may be lost, which adds 2⁻¹⁰⁰|gate·up|.)",
    .expect = expect,
    .families = {{"up of every scale", fillWideUp}},
}));

}  // namespace
}  // namespace ulpine

#include "conformance/cases/factors.h"
#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/arithmetic.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x"), y = subject.values("y");
  const double s = subject["s"][0];
  return eachElement(x.size(), [&](std::size_t i) {
    return estimateAdded(y[i], roundedOnce(reference::math::scale(x[i], s), profile), profile);
  });
}

/// y is as large as s·x, so that neither hides the other.
void fillTellingFactor(Draft& draft) {
  fillBell(draft);
  const double s = draft["s"][0] = tellingFactor(draft);
  for (double& y : draft["y"]) y *= s == 0 ? 1 : s;
}

const Registration axpy(elementwise({
    .name = "axpy",
    .result = "y + s·x",
    .operands = {input("x", {"n"}), input("s", {"1"}), updated("y", {"n"})},
    .bound = "2 ULP of Σ|terms|",
    .derivation =
        "The product rounds unless it is fused, and the sum rounds: H = u|s·x| + u|y + s·x|.",
    .expect = expect,
    .families = {{"telling factors", fillTellingFactor, Inputs::any, 4}},
}));

}  // namespace
}  // namespace ulpine

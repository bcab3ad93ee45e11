#include "conformance/cases/factors.h"
#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "reference/math/arithmetic.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x");
  const double s = subject.scalar("s");
  return eachElement(x.size(), [&](std::size_t i) {
    return roundedOnce(reference::math::scale(x[i], s), profile);
  });
}

void fillTellingFactor(Draft& draft) {
  fillBell(draft);
  draft.setScalar("s", tellingFactor(draft));
}

const Registration scale(elementwise({
    .name = "scale",
    .result = "x·s",
    .scalars = {{"s", -4, 4, 0.125}},
    .domain = "s may be any value that x may.",
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = expect,
    .families = {{"telling factors", fillTellingFactor, Inputs::any, 4}},
}));

}  // namespace
}  // namespace ulpine

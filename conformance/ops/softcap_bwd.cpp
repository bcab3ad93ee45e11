#include "conformance/cases/families.h"
#include "conformance/cases/variation.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/softcap.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const double cap = subject.scalar("cap");
  const double worst = 2 * profile.division() + 3 * profile.rounding();
  return expectGradient(subject, profile, [&](double y) {
    const double slope = reference::math::softcapSlope(y, cap);
    const double scale = std::abs(slope) + (1 - slope);  // 1, wherever |y| ≤ cap.
    return Estimate{slope, worst * scale, scale};
  });
}

/// Takes what the family made as the argument of tanh. Rounding must not carry y past the cap.
void applyForward(Draft& draft) {
  if (!draft.clamped) return;
  const double cap = draft.scalar("cap");
  const Format storage = formatOf(draft.type());
  for (double& y : draft["y"]) {
    y = draft.stored(cap * reference::math::tanh(y));
    if (std::abs(y) > cap) y -= std::copysign(storage.ulp(cap), y);
  }
}

void confine(Case& subject) {
  const double cap = subject.scalar("cap"), spacing = formatOf(subject.call.type).ulp(cap);
  const double stored = std::floor(cap / spacing) * spacing;
  clampEach(subject["y"], -stored, stored);
}

const Registration softcapBwd(elementwise({
    .name = "softcap_bwd",
    .result = "dx + dy·(1 − (y/cap)²), from the forward output y",
    .operands = gradientOperands("y"),
    .scalars = {{"cap", 1, 100, 30}},
    .domain = "|y| ≤ cap.",
    .bound = "10 ULP of |dx| + |dy|",
    .derivation =
        R"(The textbook slope 1 − t², with t = y/cap, cancels near the cap, so its error is relative to 1. Two
quotients are 4 roundings, and (cap − y)(cap + y) has the most others, 3. The product with dy
rounds, and may join dx in two parts:

    H = (8 + slope)u|dy| + u|dx| + u|result|.)",
    .expect = expect,
    .complete = applyForward,
    .confine = confine,
}));

}  // namespace
}  // namespace ulpine

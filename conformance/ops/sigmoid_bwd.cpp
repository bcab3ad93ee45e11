#include "conformance/cases/families.h"
#include "conformance/cases/variation.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/sigmoid.h"

namespace ulpine {
namespace {

Estimate slope(double y, const Profile& profile) {
  const double value = reference::math::sigmoidBwd(y, 1, 0);
  return {value, profile.rounding() * (2 * std::abs(value) + 3 * y * y), std::abs(y)};
}

/// Takes what the family made as the forward op's x.
void applyForward(Draft& draft) {
  if (!draft.clamped) return;
  for (double& y : draft["y"]) y = reference::math::sigmoid(y);
}

const Registration sigmoidBwd(elementwise({
    .name = "sigmoid_bwd",
    .result = "dx + dy·y(1 − y), from the forward output y",
    .operands = gradientOperands("y"),
    .domain = "y lies in [0, 1].",
    .bound = "5 ULP of |dx| + |dy·y|",
    .derivation =
        R"(As y(1 − y), the slope meets two roundings. As y − y², with or without dy multiplied in, it cancels
near 1 and carries up to 3u·y² more. The product with dy rounds, and may join dx in two parts:

    H = 4u|dy·y| + u|dx| + u|result|.)",
    .expect = gradientOf(slope),
    .complete = applyForward,
    .confine = [](Case& subject) { clampEach(subject["y"], 0, 1); },
}));

}  // namespace
}  // namespace ulpine

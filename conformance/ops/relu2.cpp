#include "reference/math/relu2.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Estimate estimate(double x, const Profile& profile) {
  return roundedOnce(reference::math::relu2(x), profile);
}

const Registration relu2(elementwise({
    .name = "relu2",
    .result = "max(x, 0)²",
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = functionOfX(estimate),
}));

}  // namespace
}  // namespace ulpine

#include "conformance/ops/forms.h"
#include "conformance/oracle/accuracy.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

Estimate estimate(double x, const Profile& profile) {
  const double y = reference::math::tanh(x);
  const Accuracy table = accuracyOf(profile.base);
  if (table.shading) return {y, profile.tanh(x, y)};
  return {y, table.tanh * formatOf(Type::f32).ulp(y) + underflow(y)};
}

const Registration tanh(elementwise({
    .name = "tanh",
    .result = "tanh x",
    .bound = "4 ULP",
    .derivation =
        R"(The profile's own figure for a built-in function: 4 ULP of y under ieee, and 5 under opencl.
Vulkan defines tanh by two exponentials, which leaves an absolute error near 0. WGSL allows that or
10⁻⁵, whichever is more. The true value comes from a form that does not cancel, since
the specification's 1 − 2/(e²ˣ + 1) does.)",
    .expect = functionOfX(estimate),
}));

}  // namespace
}  // namespace ulpine

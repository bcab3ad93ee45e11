#include "conformance/ops/forms.h"
#include "conformance/oracle/accuracy.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

Estimate estimate(double x, const Profile& profile) {
  const double outward = accuracyOf(profile.base).shading ? 1 : 0;
  const double y = reference::exp(x), ulps = profile.builtinExp(x) / (2 * u) + outward;
  return {y, (y > 0 ? ulps * formatOf(Type::f32).ulp(y) : 0) + underflow(y)};
}

const Registration exp(elementwise({
    .name = "exp",
    .result = "eˣ",
    .bound = "4 ULP",
    .derivation =
        R"(The profile's own figure for a built-in function: 4 ULP of y under ieee, 3 under opencl, and
3 + 2|x| under vulkan and wgsl. Vulkan's conformance tests round both ends of that interval outwards,
so its drivers, which run WGSL too, ship up to 1 ULP more. Other ops may use exp2(x·log₂e), which is
off by up to |x| ULP; as the op exp, that passes only under vulkan and wgsl.)",
    .expect = functionOfX(estimate),
}));

}  // namespace
}  // namespace ulpine

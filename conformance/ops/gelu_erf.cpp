#include "conformance/ops/forms.h"
#include "reference/math/erf.h"

namespace ulpine {
namespace {

Estimate estimate(double x, const Profile& profile) {
  const double y = reference::math::geluErf(x), rounding = profile.rounding();
  const double twiceCdf = (rounding + profile.division()) / 2 + profile.erf(1) + rounding;
  const double bound = twiceCdf * std::abs(x) / 2 + 2 * rounding * std::abs(y);
  return {y, bound + underflow(y), std::abs(x)};
}

const Registration geluErf(elementwise({
    .name = "gelu_erf",
    .result = "x·Φ(x) = x/2·(1 + erf(x/√2))",
    .bound = "8 ULP of x",
    .derivation =
        R"(The textbook formula cancels in 1 + erf z below 0, so errors are relative to |x|, not to y. z carries
3 roundings, which move erf by 3u·|z|·erf′z ≤ 1.5u. erf adds 4 ULP, and erfc, which reaches 2, as
much as 8u. Multiplied out, x/2·erf z rounds by u|x|/2. The sum and the last product add u|y| each:

    H = 5.25u|x| + 2u|y|.)",
    .expect = functionOfX(estimate),
}));

}  // namespace
}  // namespace ulpine

#include "reference/math/rms_norm.h"

#include "conformance/cases/l2_families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/norms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x"), gain = subject.values("gain");
  const double eps = subject.scalar("eps");
  const auto y = reference::math::rmsNorm(x, gain, eps);
  return {estimateNormalised(x, y, gain.size(), Divisor::rms, eps, profile)};
}

const Registration rmsNorm(rowwise({
    .name = "rms_norm",
    .result = "x·gain / √(mean x² + eps) in each row",
    .operands = {input("x", {"rows", "cols"}), input("gain", {"cols"}),
                 output("y", {"rows", "cols"})},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-5}},
    .bound = "n/2 + 12 ULP",
    .derivation =
        R"(As for l2_norm_rsqrt, but with n = cols + 1, because a running mean rounds at zeros too. Dividing by
cols adds 2u under the root, and the gain, wherever it is applied, adds u:

    H = |y|·expm1((n/2 + 12)u),    σ = |y|·u·(√(n/12) + 3).

A 16-bit kernel rounds once. One that narrows the normalised row before the gain does not conform.)",
    .expect = expect,
    .families = l2Families(),
}));

}  // namespace
}  // namespace ulpine

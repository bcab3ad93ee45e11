#include "conformance/ops/forms.h"
#include "conformance/oracle/accuracy.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

/// What a table allows beyond the figures of the derivation, as a share of |x|.
double excessOf(const Profile& profile) {
  const Accuracy table = accuracyOf(profile.base);
  if (table.shading) return table.tanhFloor / 2;
  return (table.tanh - Accuracy().tanh) * u / 2 + (profile.division() - 2 * profile.rounding());
}

Estimate estimate(double x, const Profile& profile) {
  const double y = reference::math::gelu(x), step = profile.rounding() * std::abs(x);
  const double share = excessOf(profile), excess = share > 0 ? share * std::abs(x) : 0;
  return {y, 8 * step + excess + underflow(y), std::abs(x), step + excess / 2};
}

const Registration gelu(elementwise({
    .name = "gelu",
    .result = "x/2·(1 + tanh(√(2/π)·(x + 0.044715x³)))",
    .bound = "8 ULP of x",
    .derivation =
        R"(The textbook formula cancels in 1 + tanh z below 0, so errors are relative to |x|, not to y.
z carries at most 7 roundings, those of its constants included, and moves tanh by
7u·|z|·sech²z ≤ 3.2u. tanh adds 4 ULP of a number below 1, which is 4u, and the addition 2u at
most. Halved, that is 4.6u|x|, and the last product adds u|x|. The forms x·sigmoid(2z) and
1 − 2/(e²ᶻ + 1) add at most 2u|x| more for their division:

    H = 8u|x|,  σ = u|x|.

Under opencl, tanh has 1 ULP more, for u|x|/2, and the quotient 4u more, for 4u|x|. Under wgsl, tanh
may be off by 10⁻⁵, for 5·10⁻⁶|x|. Each adds to H, and half of it to σ.)",
    .expect = functionOfX(estimate),
}));

}  // namespace
}  // namespace ulpine

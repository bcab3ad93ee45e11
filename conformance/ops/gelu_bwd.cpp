#include <algorithm>

#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/gelu.h"

namespace ulpine {
namespace {

/// Past this |x|, tanh z is within 10⁻³⁷ of ±1.
constexpr double saturated = 10;

Estimate slope(double x, const Profile& profile) {
  using reference::constants::geluCubic, reference::constants::geluScale;
  const double size = std::min(std::abs(x), saturated), cubic = geluCubic * size * size * size;
  const double z = geluScale * (size + cubic), h = geluScale * (size + 3 * cubic) / 2;
  const double t = reference::math::tanh(z), bend = 1 - t * t, rounding = profile.rounding();
  const double fromExp = profile.exp(2 * z) * bend / 2 + 2 * profile.division() + 3 * rounding;
  const double tangent = 7 * rounding * z * bend + std::max(profile.tanh(z, t), fromExp);
  const double bound = tangent * (0.5 + 2 * h * t) + rounding * (2 + h * (2 + 8 * bend));
  return {reference::math::geluSlope(x), bound, 1 + h};
}

const Registration geluBwd(elementwise({
    .name = "gelu_bwd",
    .result = "dx + dy·gelu′(x), for the tanh form",
    .operands = gradientOperands("x"),
    .bound = "21 ULP of its scale",
    .derivation =
        R"(With z the argument of tanh, t = tanh z and h = |x·z′|/2, the textbook slope is
(1 + t)/2 ± h(1 − t²). Both terms cancel, so errors are absolute. z carries 7 roundings. t is then
off by τ: 7u|z|(1 − t²), and the worse of 4 ULP and the error of 1 − 2/(e²ᶻ + 1), which is also
that of the sigmoid forms. 1 − t² is off by 2|t|τ + 2u, h and its product by 8u of their value, and
the two sums by 2u:

    E = τ(1/2 + 2h|t|) + u(2 + h(2 + 8(1 − t²))).

h grows as x³, so a tanh that stopped an ULP short of 1 would make any slope right at large x. That
is not accepted: past |x| = 10, E stays as it is there, 6e-5. The product with dy rounds, and may
join dx in two parts:

    H = |dy|(E + u|slope| + u(1 + h)) + u|dx| + u|result|.)",
    .expect = gradientOf(slope),
}));

}  // namespace
}  // namespace ulpine

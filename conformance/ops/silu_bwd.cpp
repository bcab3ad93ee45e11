#include <algorithm>

#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/silu.h"

namespace ulpine {
namespace {

Estimate slope(double x, const Profile& profile) {
  const Estimate open = estimateSigmoid(x, profile), shut = estimateSigmoid(-x, profile);
  const double size = std::abs(x), rounding = profile.rounding();
  const double shutError = std::max(open.bound + rounding * shut.value, shut.bound);
  const double carried = open.bound * (1 + size * shut.value) + size * open.value * shutError;
  const double scale = open.value * (1 + size);
  return {reference::math::siluSlope(x), carried + 3 * rounding * scale, scale};
}

const Registration siluBwd(elementwise({
    .name = "silu_bwd",
    .result = "dx + dy·s(1 + x(1 − s)), with s = sigmoid x",
    .operands = gradientOperands("x"),
    .bound = "28 + 2|x| ULP of its scale",
    .derivation =
        R"(Let δ be sigmoid's bound at x, and δ′ the error of 1 − s: by subtraction, which cancels above 0, it
is δ + u(1 − s), and as a sigmoid of its own it is that op's bound at −x. The slope crosses 0, and
s(1 + x − xs) and silu + s(1 − silu) hold terms as large as x, so its three other roundings are
relative to S = s(1 + |x|):

    E = δ(1 + |x|(1 − s)) + |x|s·δ′ + 3uS.

The product with dy rounds, and may join dx in two parts:

    H = |dy|(E + u|slope| + uS) + u|dx| + u|result|.)",
    .expect = gradientOf(slope),
}));

}  // namespace
}  // namespace ulpine

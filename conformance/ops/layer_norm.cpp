#include <algorithm>

#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/sums.h"
#include "reference/spec/rows.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto gain = subject.values("gain"), bias = subject.values("bias");
  const double n = double(gain.size()), eps = subject.scalar("eps");
  const double step = profile.accumulation(), rounding = profile.rounding();
  const double worst = n * step + 2 * rounding + profile.division() + profile.root();
  const double drift = profile.drift(n);
  return eachRow(subject, [&](std::size_t, std::span<const double> x, std::span<Estimate> y) {
    const reference::Array row(x.begin(), x.end());
    const auto mean = reference::rowMeans(row, 1, x.size());
    const double inverse = reference::rowInvStd(row, mean, 1, x.size(), eps)[0];
    double squares = 0;
    for (const double value : x) squares += value * value;
    if (!accumulatorHolds(squares, profile)) return;
    const double kappa = std::sqrt(squares / n) * inverse, offset = mean[0] * inverse;
    const double share = worst * kappa;
    const double collapse = 2 * share < 1 ? 0 : std::max(1 / (inverse * std::sqrt(eps)) - 1, 0.0);
    for (std::size_t c = 0; c < x.size(); ++c) {
      const double z = (x[c] - mean[0]) * inverse, g = std::abs(gain[c]), b = std::abs(bias[c]);
      const double scale = g * (kappa * (1 + std::abs(z)) + std::abs(z)),
                   value = z * gain[c] + bias[c];
      const double spread = (n / 3 + 4) * (offset * offset + z * z) + kappa * kappa;
      y[c] = {value, worst * scale + 4 * rounding * b + underflow(value), scale + b,
              step * std::sqrt(g * g * spread + b * b) + drift * scale};
      if (collapse > 0) y[c].bound += g * collapse * (share + std::abs(z));
    }
  });
}

const Registration layerNorm(rowwise({
    .name = "layer_norm",
    .result = "(x − mean)/√(variance + eps)·gain + bias in each row; the variance divides by cols",
    .operands = {input("x", {"rows", "cols"}), input("gain", {"cols"}), input("bias", {"cols"}),
                 output("y", {"rows", "cols"})},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-5}},
    .bound = "n + 8 ULP of its scale",
    .derivation =
        R"(Let n = cols, τ = √(variance + eps), z = (x − μ)/τ and κ = rms(x)/τ, which is large when the mean
dwarfs the deviation. The mean is off by at most (n + 2)u·rms(x), and moves z by (n + 2)u·κ.
Deviations from a mean that is off, as in Welford's recurrence, move τ by that same share, and z by
|z| times it. Summing the squares moves τ by nu/2, and the division, root and two products add
less than the rest of (n + 8)u. The bias meets at most 4 roundings, wherever it is folded in:

    H = (n + 8)u·|g|(κ(1 + |z|) + |z|) + 4u|b|.

That is to first order in ρ = (n + 8)u·κ. From ρ = 1/2 on, Welford's recurrence may lose the whole
variance, as it does for two neighbouring floats. τ then falls to √eps, and H gains
|g|(τ/√eps − 1)(ρ + |z|).

The one-pass variance E[x²] − E[x]² is off by uκ², so it fails once κ is well above n. Typically
the two sums' errors grow as √(n/3), in proportion to μ and to z:

    σ = u·√(g²((n/3 + 4)(μ²/τ² + z²) + κ²) + b²).)",
    .expect = expect,
    .families = normFamilies(),
}));

}  // namespace
}  // namespace ulpine

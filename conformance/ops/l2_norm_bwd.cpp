#include <algorithm>

#include "conformance/cases/l2_families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/norms.h"
#include "conformance/oracle/sums.h"
#include "reference/exact/norms.h"
#include "reference/math/l2_norm.h"

namespace ulpine {
namespace {

using Row = std::span<const double>;

/// The branch for ‖x‖ > eps.
void estimateProjection(Row x, Row dy, const NormError& norm, const Profile& profile,
                        std::span<Estimate> dx) {
  Terms terms{.whole = false};
  for (std::size_t c = 0; c < x.size(); ++c) terms.add(x[c] * dy[c]);
  const Estimate dot = estimateSum(terms, profile, profile.division() + 2 * profile.multiplicand());
  if (!dot.judged()) return;
  const auto truth = reference::math::l2NormBwd(x, dy, x.size(), 0);
  const double inverse = 1 / std::sqrt(norm.squares), cube = inverse / norm.squares;
  const double once = norm.worst + profile.rounding();
  const double thrice = once * (3 + once * (3 + once)), along = std::abs(dot.value);
  // For each unit of |x|.
  const double worst = cube * (along * thrice + dot.bound * (1 + thrice)) + underflow(cube * along);
  const double typical = cube * (3 * along * norm.typical + dot.typical);
  for (std::size_t c = 0; c < x.size(); ++c) {
    const double direct = std::abs(dy[c]) * inverse, size = std::abs(x[c]);
    const double floor = 0x1p-125 * cube + underflow(truth[c]);
    dx[c] = {truth[c], direct * once + size * worst + floor, direct + size * cube * dot.scale,
             direct * norm.typical + size * typical + floor};
  }
}

Estimate estimateFloored(double dy, double eps, const Profile& profile) {
  const double value = dy / eps;
  // 1/eps may come from the inverse root of max(‖x‖², eps²).
  const double error = profile.rounding() + profile.root() + profile.division();
  return {value, std::abs(value) * error + underflow(value)};
}

/// Admits `other` as well. If that overflows the type, nothing can be excluded.
Estimate either(const Estimate& chosen, const Estimate& other, double largest) {
  if (std::abs(other.value) + other.bound > largest) return {chosen.value};
  // One branch may be 2⁵³ times the other, whose bound the sum would then round away.
  const double reach = std::abs(other.value - chosen.value) + other.bound + chosen.bound;
  // The other branch is one rounding of the test away, and is reported as about one ULP.
  return {chosen.value, reach, std::max(chosen.scale, reach / u)};
}

Expectation expect(const Case& subject, const Profile& profile) {
  const auto gradients = subject.values("dy");
  const double eps = subject.scalar("eps"), largest = formatOf(subject.call.type).largest();
  return eachRow(subject, [&](std::size_t row, Row x, std::span<Estimate> dx) {
    const Row dy = Row(gradients).subspan(row * x.size(), x.size());
    const NormError error(x, Divisor::floored, eps, profile);
    if (error.worst == infinity) return;
    const double norm = std::sqrt(error.squares);
    const bool atJump = std::abs(norm - eps) <= norm * error.worst;
    // Even binary64 may round the norm onto eps, and the value would be the other branch's.
    const bool below =
        std::abs(norm - eps) <= norm * double(x.size()) * 0x1p-52
            ? reference::exact::withinEps([&](std::size_t c) { return x[c]; }, x.size(), eps)
            : norm <= eps;
    if (!below || atJump) estimateProjection(x, dy, error, profile, dx);
    if (!below && !atJump) return;
    for (std::size_t c = 0; c < x.size(); ++c) {
      const Estimate floored = estimateFloored(dy[c], eps, profile);
      dx[c] = !atJump ? floored
              : below ? either(floored, dx[c], largest)
                      : either(dx[c], floored, largest);
    }
  });
}

/// Most of dy is projected away, so the projection, which is otherwise 1/cols of it, shows.
void fillNearlyParallel(Draft& draft) {
  fillBell(draft);
  const auto x = draft["x"], dy = draft["dy"];
  const double along = draft.random.oneOf({1, -3, 100}), across = draft.random.oneOf({0, 1e-3, 1});
  for (std::size_t at = 0; at < x.size(); ++at) dy[at] = along * x[at] + across * dy[at];
}

/// x·dy has a few terms, the last among them, so one that is lost shows at any length.
void fillFewGradients(Draft& draft) {
  fillBell(draft);
  const std::size_t cols = draft.size("cols");
  const auto dy = draft["dy"];
  std::ranges::fill(dy, 0);
  for (std::size_t first = 0; first < dy.size(); first += cols) {
    for (const std::size_t c : {cols - 1, draft.random.tellingIndex(cols)}) {
      dy[first + c] = draft.random.bell();
    }
  }
}

const Registration l2NormBwd(rowwise({
    .name = "l2_norm_bwd",
    .result = "dy/‖x‖ − x(x·dy)/‖x‖³ in each row, or dy/eps where ‖x‖ ≤ eps; overwrites dx",
    .operands = {input("x", {"rows", "cols"}), input("dy", {"rows", "cols"}),
                 output("dx", {"rows", "cols"})},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-6}},
    .bound = "5n/2 + 35 ULP of its scale",
    .derivation =
        R"(Let N = ‖x‖ and D = x·dy, with n non-zero terms. By l2_norm's derivation each division by N is off
by at most (n/2 + 10)u; with one more rounding, for a product or the final difference, call that ρ.
D is off by at most E = (n + 2)u·Σ|x·dy| termwise, where the 2 lets x be normalised first. The two
terms cancel when dy is parallel to x, so each keeps its own error:

    H = ρ|dy|/N + |x|(3ρ|D| + E)/N³.

σ is the same sum, with l2_norm's typical error for ρ and a dot product's for E.

Where N ≤ eps the result is one quotient, or an inverse root of eps² and a product: H = 7u|dx|.
The gradient jumps at N = eps. Where N is within its own error of eps a kernel may take either
branch, and H is the distance between the two, with both of their bounds.)",
    .expect = expect,
    .families = l2Families() +
                Families{{"dy along x", fillNearlyParallel}, {"few gradients", fillFewGradients}},
}));

}  // namespace
}  // namespace ulpine

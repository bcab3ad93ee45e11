#include <algorithm>

#include "conformance/cases/labels.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/log_weights.h"
#include "reference/math/cross_entropy.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto labels = subject["labels"].view<std::int32_t>();
  const bool withTypical = subject.inputs == Inputs::independent;
  return eachRow(subject, [&](std::size_t r, std::span<const double> x, std::span<Estimate> dx) {
    if (labels[r] < 0) {
      std::ranges::fill(dx, Estimate{0, 0});
      return;
    }
    const auto truth = reference::math::crossEntropyBwd(x, labels.subspan(r, 1), x.size());
    const LogWeights row(x, profile, withTypical);
    const Weights& weights = row.weights();
    const auto logOf = [&](std::size_t j) { return x[j] - weights.largest() - row.logTotal(); };
    std::vector<double> growths(x.size());
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (weights.probabilities()[j] > 0) growths[j] = row.error(j) + profile.exp(logOf(j));
    }
    reference::math::expm1Each(growths);
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double p = weights.probabilities()[j], y = logOf(j), growth = growths[j];
      dx[j] = {truth[j], p * growth + underflow(p / (1 + growth))};
      if (withTypical) dx[j].typical = p * (row.typicalError(j) + profile.typicalExp(y));
    }
    Estimate& hot = dx[labels[r]];
    const double summing = weights.live() * profile.accumulation();
    hot.bound -= hot.value * (summing + profile.builtinExp(0) + profile.division());
    if (withTypical) hot.typical -= hot.value * (weights.typicalTotalError() + profile.division());
    hot.scale = 1;
  });
}

const Registration crossEntropyBwd(rowwise({
    .name = "cross_entropy_bwd",
    .result =
        "softmax(x) − one-hot(label) in each row, or zeros for a negative label; overwrites dx",
    .operands = {input("x", {"rows", "cols"}), input("labels", {"rows"}, Type::i32),
                 output("dx", {"rows", "cols"})},
    .domain = labelsDomain,
    .bound = "log_softmax's, and 2|y| + 8 ULP",
    .derivation =
        R"(A kernel may form p as a quotient, or as the exponential of y = log_softmax(x). The second is the
worse: y is off by that op's bound H′, and the exponential, perhaps in base 2, adds (2|y| + 8)u:

    H = p·expm1(H′ + (2|y| + 8)u),    σ = p·(σ′ + 4u).

At the label, p − 1 cancels when p is near 1, and keeps that error. A kernel may instead use expm1,
or sum the other n probabilities, which adds (n + 10)u·(1 − p). An ignored row is exactly 0.)",
    .expect = expect,
    .families = labelledFamilies(),
    .indicesInRange = labelsInRange,
}));

}  // namespace
}  // namespace ulpine

#include "conformance/oracle/activations.h"

#include <algorithm>

#include "conformance/ops/forms.h"
#include "reference/math/silu.h"

namespace ulpine {
namespace {

double magnitudeOf(const Estimate& estimate) {
  return std::max(std::abs(estimate.value), estimate.scale);
}

/// The result of one more operation, whose exact value is `value` give or take `carried`.
Estimate rounded(double value, double carried, double scale, const Profile& profile) {
  const double bound = carried + profile.rounding() * (std::abs(value) + carried);
  return {value, bound + underflow(value), scale};
}

}  // namespace

Estimate estimateSigmoid(double x, const Profile& profile) {
  const double y = reference::math::sigmoid(x);
  const double exponentials =
      profile.exp(x) * (1 - y) + profile.builtinExp(0) * std::min(1.0, 2 * y);
  return {y, y * (exponentials + profile.rounding() + profile.division()) + underflow(y)};
}

Estimate estimateSilu(double x, const Profile& profile) {
  if (std::isinf(x)) return {reference::math::silu(x), 0};
  return estimateScaled(x, estimateSigmoid(x, profile), profile);
}

Estimate estimateScaled(double factor, const Estimate& other, const Profile& profile) {
  const double size = std::abs(factor);
  return rounded(factor * other.value, size * other.bound, size * other.scale, profile);
}

Estimate estimateAdded(double old, const Estimate& term, const Profile& profile) {
  return rounded(old + term.value, term.bound, std::abs(old) + magnitudeOf(term), profile);
}

Estimate estimateAddedInParts(double old, const Estimate& term, const Profile& profile) {
  Estimate sum = estimateAdded(old, term, profile);
  sum.bound += profile.rounding() * sum.scale;
  return sum;
}

std::vector<Operand> gradientOperands(std::string saved) {
  return {input(std::move(saved), {"n"}), input("dy", {"n"}), updated("dx", {"n"})};
}

Expectation expectGradient(const Case& subject, const Profile& profile,
                           const std::function<Estimate(double)>& slope) {
  const auto saved = subject.operands.front().values();
  const auto dy = subject.values("dy"), dx = subject.values("dx");
  return eachElement(saved.size(), [&](std::size_t i) {
    return estimateAddedInParts(dx[i], estimateScaled(dy[i], slope(saved[i]), profile), profile);
  });
}

std::function<Expectation(const Case&, const Profile&)> gradientOf(
    Estimate (*slope)(double saved, const Profile&)) {
  return [slope](const Case& subject, const Profile& profile) {
    return expectGradient(subject, profile, [&](double saved) { return slope(saved, profile); });
  };
}

}  // namespace ulpine

#include "conformance/oracle/quantiser.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/estimate.h"

namespace ulpine {
namespace {

/// The least and the greatest f16 that a number within `slack` of `x` may be stored as.
std::pair<double, double> storedRange(double x, double slack, const Profile& profile) {
  const Format half = formatOf(Type::f16);
  // Rounding either way reaches the f16 on each side, as moving by half a ULP first does. A whole
  // half would also move a number that f16 holds, to a tie.
  const double beyond = slack + (profile.directed ? 0.4999 * half.ulp(x) : 0);
  return {half.round(x - beyond), half.round(x + beyond)};
}

void replaceByErrors(std::span<double> block, const Profile& profile) {
  double largest = 0;
  for (const double x : block) largest = std::abs(x) <= largest ? largest : std::abs(x);
  if (largest == 0 || !(largest < infinity)) return (void)std::ranges::fill(block, largest * 2);
  // The scale is d = largest/127, or the reciprocal of 127/largest; a code is x/d, or x times that.
  const double d = largest / topCode, slack = 2 * profile.division();
  int exponent = 0;
  // Only a shading language may get 127/127 wrong.
  const bool isExact = std::frexp(d, &exponent) == 0.5 && profile.division() <= 2 * u;
  double low = d * (isExact ? 1 : 1 - slack), high = d * (isExact ? 1 : 1 + slack);
  // The codes come from the f32 scale, which q8_0 and q8_1 then store in f16, or may keep.
  if (profile.quantiser != Quantiser::q8_K) {
    const auto [lowStored, highStored] = storedRange(d, high - d, profile);
    low = std::min(low, lowStored), high = std::max(high, highStored);
  }
  // q8_1 also stores the block's sum in f16, for the weights' zero point. Its rounding is shared
  // out among the elements.
  double share = 0;
  if (profile.quantiser == Quantiser::q8_1) {
    double sum = 0, magnitude = 0;
    bool whole = true;
    for (const double x : block)
      sum += x, magnitude += std::abs(x), whole = whole && x / d == std::floor(x / d);
    const Format half = formatOf(Type::f16);
    const double reach = std::abs(sum) + (whole ? 0 : d * double(block.size()) / 2);
    const double rounding = whole && half.round(sum) == sum
                                ? slack * std::abs(sum) * double(!isExact)
                                : half.ulp(reach) * (profile.directed ? 1 : 0.5) + slack * reach;
    share = reach > half.largest() ? infinity : rounding / magnitude;
  }
  for (double& x : block) {
    const double size = std::abs(x), code = size / d;
    // Either way at a tie.
    const double least = std::ceil(code * (1 - slack) - 0.5),
                 most = std::floor(code * (1 + slack) + 0.5);
    x = size == 0 ? 0 : std::max({size - low * least, high * most - size, 0.0}) + share * size;
  }
}

}  // namespace

Tensor quantisationErrors(const Tensor& activations, const Profile& profile) {
  std::vector<double> errors = activations.values();
  const std::size_t row = activations.shape().back(), length = blockLength(profile.quantiser);
  for (std::size_t first = 0; first < errors.size(); first += row) {
    for (std::size_t at = 0; at < row; at += length)
      replaceByErrors(std::span(errors).subspan(first + at, std::min(length, row - at)), profile);
  }
  return {Type::f64, activations.shape(), errors};
}

}  // namespace ulpine

// The specification's elementary functions. They define the model; math/functions.h is closer to
// the truth where tanh and gelu cancel.
#pragma once

#include <array>

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// Lean's `max` and `min`, which differ from C++'s on NaN and on zeros of opposite sign.
constexpr double max(double a, double b) { return a <= b ? b : a; }
constexpr double min(double a, double b) { return a <= b ? a : b; }

/// The running `max` of `count` elements, from −∞.
double largest(Index count, auto element) {
  return loop(count, -infinity, [&](Index i, double best) { return max(best, element(i)); });
}

/// The literals of `exp` and `gelu`, which their vectorised forms need too.
namespace constants {
inline constexpr double expLowest = -745.2, expHighest = 709.8;
inline constexpr double log2e = 1.4426950408889634;
/// ln 2 in two parts. The first ends in 21 zero bits, so its product with an exponent is exact.
inline constexpr double ln2High = 0.6931471803691238, ln2Low = 1.9082149292705877e-10;
/// Added to a binary exponent to keep it positive.
inline constexpr double exponentOffset = 1100;
/// Turns half of an offset exponent into binary64's biased one: 1023 − 1100/2.
inline constexpr Index halfExponentBias = 473;
/// 1/k! for k from 13 down to 0.
inline constexpr std::array expSeries = [] {
  std::array<double, 14> series{};
  double factorial = 1;
  for (std::size_t k = 0; k < series.size(); factorial *= double(++k)) {
    series[series.size() - 1 - k] = 1 / factorial;
  }
  return series;
}();
inline constexpr double geluScale = 0.7978845608028654, geluCubic = 0.044715;
}  // namespace constants

/// eˣ as 2ᵏ·eʳ with |r| ≤ ln 2 / 2, and eʳ by its Taylor polynomial of degree 13.
double exp(double x);

/// 1 − 2/(e²ᶻ + 1), which has no relative accuracy near 0.
double tanh(double z);

/// GPT-2's tanh form, which has no relative accuracy far below 0.
double gelu(double x);

Array geluArray(const Array& xs);

}  // namespace ulpine::reference

#include "reference/math/erf.h"

#include <cmath>
#include <numbers>

#include "reference/math/functions.h"
#include "reference/math/series.h"

namespace ulpine::reference::math {

namespace {

using std::numbers::pi;

/// erf is below about ½ up to here, and erfc from here on, so 1 minus either does not cancel.
constexpr double seriesLimit = 0.5;

/// erf(x) = 2/√π · Σ (−x²)ᵏ·x / (k!·(2k + 1)).
double erfBySeries(double x) {
  static constexpr auto series = coefficients<13>(
      [](auto k) { return 2 * std::numbers::inv_sqrtpi / (factorial(k) * double(2 * k + 1)); });
  return x * polynomial(series, -x * x);
}

/// exp(x²)·erfc(x) = x/π · ∫ exp(−t²)/(t² + x²) dt over the real line, for x ≥ `seriesLimit`.
/// The trapezoidal rule with step h errs by about exp(−π²/h²) = 3e-20, once the poles at ±ix are
/// allowed for where x < π/h (Matta and Reichel, 1971).
double scaledErfc(double x) {
  constexpr double h = 15.0 / 32;
  const auto node = [](std::size_t n) { return double(n * n) * h * h; };
  static const auto weights =
      coefficients<15>([&](auto n) { return (n == 0 ? 1 : 2) * exp(-node(n)); });
  double total = 0;
  for (std::size_t n = weights.size(); n-- > 0;) total += weights[n] / (node(n) + x * x);
  const double poles = x < pi / h ? 2 * exp(x * x) / expm1(2 * pi / h * x) : 0;
  return h / pi * x * total - poles;
}

}  // namespace

double erf(double x) {
  return std::abs(x) < seriesLimit ? erfBySeries(x) : std::copysign(1 - erfc(std::abs(x)), x);
}

double erfc(double x) {
  if (std::abs(x) < seriesLimit) return 1 - erfBySeries(x);
  if (x < 0) return 2 - erfc(-x);
  if (x > 28) return 0;
  // exp(−x²) in two factors. `head` has at most 26 bits, so its square is exact.
  const double head = std::trunc(x * 0x1p20) * 0x1p-20;
  return scaledErfc(x) * exp(-(x - head) * (x + head)) * exp(-head * head);
}

}  // namespace ulpine::reference::math

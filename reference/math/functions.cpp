#include "reference/math/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference/math/series.h"

namespace ulpine::reference::math {

using namespace constants;

namespace {

constexpr auto expm1Series = coefficients<16>([](auto k) { return 1 / factorial(k + 2); });

}  // namespace

double expm1(double x) {
  // Further out, subtracting 1 at most doubles exp's error.
  if (!(std::abs(x) < std::numbers::ln2)) return exp(x) - 1;
  if (x == 0) return x;
  return x + x * x * polynomial(expm1Series, x);
}

double log(double x) {
  if (x == 0) return -infinity;
  if (x < 0) return std::numeric_limits<double>::quiet_NaN();
  if (!std::isfinite(x)) return x;
  // x = 2ᵉ(1 + f) with 1 + f in [√½, √2); f is exact.
  int e = 0;
  double mantissa = std::frexp(x, &e);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --e;
  }
  const double f = mantissa - 1;
  // log(1 + f) = 2·atanh(s) = 2s + s·tail, and 2s = f − s·f keeps the leading term exact.
  const double s = f / (2 + f);
  static constexpr auto series = coefficients<11>([](auto k) { return 2 / double(2 * k + 3); });
  const double tail = s * s * polynomial(series, s * s);
  return e * ln2High + (f - (s * (f - tail) - e * ln2Low));
}

double log1p(double x) {
  const double rounded = 1 + x;
  if (rounded == 1) return x;
  if (!(rounded > 0 && rounded < infinity)) return log(rounded);
  // The second term is the first-order effect of what rounding 1 + x lost.
  return log(rounded) + (x - (rounded - 1)) / rounded;
}

double tanh(double x) {
  const double t = expm1(-2 * std::abs(x));
  return std::copysign(t / (t + 2), x);
}

double sigmoid(double x) {
  const double e = exp(-std::abs(x));
  return (x < 0 ? e : 1) / (1 + e);
}

}  // namespace ulpine::reference::math

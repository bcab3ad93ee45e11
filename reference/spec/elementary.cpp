#include "reference/spec/elementary.h"

#include <bit>
#include <cmath>

namespace ulpine::reference {

using namespace constants;

double exp(double x) {
  if (std::isnan(x)) return x;
  if (x > expHighest) return infinity;
  if (x < expLowest) return 0.0;
  // Here m lies in [25, 2124], so Lean's clamp and its saturating conversion change nothing.
  const auto m = Index(x * log2e + (exponentOffset + 0.5));
  const double k = double(m) - exponentOffset;
  const double r = x - k * ln2High - k * ln2Low;
  double p = expSeries[0];
  for (std::size_t i = 1; i < expSeries.size(); ++i) p = expSeries[i] + r * p;
  // 2ᵏ in two factors, each a normal number even where the result is not.
  const auto power = [](Index half) {
    return std::bit_cast<double>((half + halfExponentBias) << 52);
  };
  return p * power(m / 2) * power(m - m / 2);
}

double tanh(double z) { return 1.0 - 2.0 / (exp(2.0 * z) + 1.0); }

double gelu(double x) {
  const double u = geluScale * (x + geluCubic * x * x * x);
  return 0.5 * x * (1.0 + tanh(u));
}

Array geluArray(const Array& xs) {
  return build(xs.size(), [&](Index i) { return gelu(xs[i]); });
}

}  // namespace ulpine::reference

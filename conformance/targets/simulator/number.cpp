#include "conformance/targets/simulator/number.h"

#include <algorithm>
#include <cmath>

namespace ulpine::simulator {
namespace {

/// For the exponents of normal doubles.
double twoTo(int exponent) { return std::bit_cast<double>(Bits(exponent + 1023) << 52); }

/// −1023 for 0 and subnormals.
int exponentOf(double x) { return int(std::bit_cast<Bits>(x) >> 52 & 0x7ff) - 1023; }

}  // namespace

int Number::fractionBits() const {
  return width == 64 ? 52 : width == 32 ? 23 : kind == Kind::brain ? 7 : 10;
}

int Number::leastExponent() const {
  return width == 64 ? -1022 : width == 32 || kind == Kind::brain ? -126 : -14;
}

double Number::ulp(double x) const {
  return std::ldexp(1, std::max(exponentOf(x), leastExponent()) - fractionBits());
}

double Number::decodeOther(Bits bits) const {
  if (width == 64) {
    const auto x = std::bit_cast<double>(bits);
    return flushes && exponentOf(x) < leastExponent() ? std::copysign(0, x) : x;
  }
  if (kind == Kind::brain) return std::bit_cast<float>(std::uint32_t(bits << 16));
  const auto exponent = int(bits >> 10 & 31), fraction = int(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent != 0 ? (1024 + fraction) * twoTo(exponent - 25)
                           : flushes       ? 0
                                           : fraction * twoTo(-24);
  return bits & 0x8000 ? -magnitude : magnitude;
}

Bits Number::encodeOther(double x) const {
  if (width == 64) return std::bit_cast<Bits>(decodeOther(std::bit_cast<Bits>(x)));
  const Bits sign = std::signbit(x) ? signBit() : 0, hidden = Bits(1) << fractionBits();
  const Bits infinite = signBit() - hidden;
  if (!std::isfinite(x)) return sign | infinite | (std::isnan(x) ? hidden / 2 : 0);
  // The significand's hidden bit, and any carry out of it, add to the exponent's field.
  const int exponent = std::max(exponentOf(x), leastExponent());
  const double significand = std::abs(x) * twoTo(fractionBits() - exponent);
  const Bits magnitude = Bits(exponent - leastExponent()) * hidden +
                         Bits(truncates ? significand : std::nearbyint(significand));
  if (flushes && magnitude < hidden) return sign;
  return sign | std::min(magnitude, infinite - truncates);
}

double sumToOdd(double a, double b) {
  const double sum = a + b, part = sum - a, lost = (a - (sum - part)) + (b - part);
  if (!std::isfinite(sum) || lost == 0 || (std::bit_cast<Bits>(sum) & 1) != 0) return sum;
  return std::nextafter(sum, lost * INFINITY);
}

}  // namespace ulpine::simulator

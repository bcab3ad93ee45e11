#include "conformance/targets/simulator/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ulpine::simulator::poor {
namespace {

/// Spread evenly over [−1, 1).
double drawnFrom(double argument) {
  Bits hash = std::bit_cast<Bits>(argument);
  for (int round = 0; round < 3; ++round) hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15;
  return double(std::int64_t(hash)) * 0x1p-63;
}

/// `truth`, moved by so much that once rounded it is within `allowed`.
double within(Number type, double truth, double allowed, double argument) {
  if (!type.errs || !std::isfinite(truth) || type.rounded(truth) == truth) return truth;
  // Just past a power of two, rounding adds a whole ULP of the truth's.
  const double farthest = std::abs(truth) + allowed;
  const double room = std::max(0.0, allowed - type.ulp(farthest) * (type.truncates ? 1 : 0.5));
  const double moved = truth + room * drawnFrom(argument);
  return std::isfinite(type.rounded(moved)) == std::isfinite(type.rounded(truth)) ? moved : truth;
}

double withinUlps(Number type, double truth, double ulps, double argument) {
  return within(type, truth, ulps * type.ulp(truth), argument);
}

/// Either neighbour of 1/x in f32, which flushes it from |x| > 2¹²⁶ on.
double reciprocal(Number type, double x) {
  const Number single{32, Number::Kind::ieee, type.flushes && type.width == 32, true};
  const double below = single.rounded(1 / x);
  if (below == 1 / x || below == 0 || drawnFrom(x) < 0) return below;
  return below + std::copysign(single.ulp(below), below);
}

double exponential(Number type, double x, double truth) {
  // Where the result is subnormal or 0, ULPs that grow with |x| would make it negative.
  const double ulps = (type.width == 16 ? 1 : 3) + 2 * std::abs(x);
  return within(type, truth, std::min(ulps * type.ulp(truth), truth), x);
}

double logarithm(Number type, double x, double truth) {
  if (x < 0.5 || x > 2) return withinUlps(type, truth, 3, x);
  return within(type, truth, type.width == 16 ? 0x1p-7 : 0x1p-21, x);
}

/// Nothing is promised beyond ±π. Devices take the fraction of x·(1/2π), in f32.
double reduced(Number type, double x) {
  constexpr double turn = 2 * std::numbers::pi;
  if (!type.errs || std::abs(x) <= std::numbers::pi) return x;
  const double turns = float(x) * float(1 / turn);
  return (turns - std::nearbyint(turns)) * turn;
}

double circular(Number type, double truth, double argument) {
  return std::clamp(within(type, truth, type.width == 16 ? 0x1p-7 : 0x1p-11, argument), -1.0, 1.0);
}

/// (eˣ + sign·e⁻ˣ)/2, which overflows as soon as eˣ does.
double hyperbolic(Number type, double x, double sign) {
  return type.rounded(type.rounded(exp(type, x)) + sign * type.rounded(exp(type, -x))) / 2;
}

}  // namespace

// A reciprocal within 1 ULP and a rounded product are where the table's 2.5 ULP come from.
double quotient(Number type, double x, double y) {
  return type.errs ? x * reciprocal(type, y) : x / y;
}

double inverseSqrt(Number type, double x) { return withinUlps(type, 1 / std::sqrt(x), 2, x); }

double sqrt(Number type, double x) {
  const double truth = std::sqrt(x);
  if (!type.errs || type.rounded(truth) == truth) return truth;
  return reciprocal(type, type.rounded(inverseSqrt(type, x)));
}

double exp(Number type, double x) { return exponential(type, x, std::exp(x)); }
double exp2(Number type, double x) { return exponential(type, x, std::exp2(x)); }
double log(Number type, double x) { return logarithm(type, x, std::log(x)); }
double log2(Number type, double x) { return logarithm(type, x, std::log2(x)); }

double pow(Number type, double x, double y) {
  if (!type.errs) return std::pow(x, y);
  return exp2(type, type.rounded(y * type.rounded(log2(type, x))));
}

double sin(Number type, double x) { return circular(type, std::sin(reduced(type, x)), x); }
double cos(Number type, double x) { return circular(type, std::cos(reduced(type, x)), -x); }

double atan2(Number type, double y, double x) {
  return withinUlps(type, std::atan2(y, x), type.width == 16 ? 5 : 4096, y / x);
}

double sinh(Number type, double x) { return type.errs ? hyperbolic(type, x, -1) : std::sinh(x); }
double cosh(Number type, double x) { return type.errs ? hyperbolic(type, x, 1) : std::cosh(x); }

double tanh(Number type, double x) {
  if (!type.errs) return std::tanh(x);
  return quotient(type, type.rounded(sinh(type, x)), type.rounded(cosh(type, x)));
}

}  // namespace ulpine::simulator::poor

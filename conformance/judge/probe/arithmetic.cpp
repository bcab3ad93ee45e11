#include "conformance/judge/probe/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ulpine::probe {
namespace {

constexpr auto irregular = "irregular";

/// A rounding rule, on numbers counted in units of the spacing.
struct Direction {
  const char* name;
  double (*round)(double);
};

constexpr std::array<Direction, 7> directions{{
    {"nearest even", [](double x) { return std::nearbyint(x); }},
    {"nearest away", [](double x) { return std::round(x); }},
    {"toward zero", [](double x) { return std::trunc(x); }},
    {"upward", [](double x) { return std::ceil(x); }},
    {"downward", [](double x) { return std::floor(x); }},
    {"away from zero", [](double x) { return x < 0 ? std::floor(x) : std::ceil(x); }},
    {"to odd", [](double x) { return std::floor(x / 2) + std::ceil(x / 2); }},
}};

/// `excess` gives the exact result of each element less its sign, ±1. Subtracting that first keeps
/// the comparison exact for a format as wide as binary64.
std::string directionOf(const std::vector<double>& excess, const std::vector<double>& got,
                        double spacing) {
  for (const Direction& direction : directions) {
    const auto agree = [&](double exact, double result) {
      return result - std::copysign(1.0, exact) == direction.round(exact / spacing) * spacing;
    };
    if (std::ranges::equal(excess, got, agree)) return direction.name;
  }
  return irregular;
}

/// `kept` and `flushed` are the results with subnormals and without.
std::string fateOf(const Operation& operation, Arguments arguments, double kept, double flushed) {
  const double got = operation({arguments}).front();
  return got == kept ? "kept" : got == flushed ? "flushed" : irregular;
}

Cells withRounding(std::string rounding, Cells cells) {
  cells.insert(cells.begin(), {"rounding", std::move(rounding)});
  return cells;
}

}  // namespace

std::string roundingOf(const Operation& rounded, int bits) {
  const double spacing = std::ldexp(1, 1 - bits);
  std::vector<Arguments> sums;
  std::vector<double> excess;
  for (const double sign : {1, -1}) {
    for (int quarters = 1; quarters < 8; ++quarters)
      sums.push_back({sign, excess.emplace_back(sign * quarters * spacing / 4)});
  }
  return directionOf(excess, rounded(sums), spacing);
}

Cells examineAddition(const Operation& add, Format format) {
  const double least = format.smallestNormal();
  return withRounding(roundingOf(add, format.precision),
                      {{"subnormal_inputs", fateOf(add, {least / 2, least}, 1.5 * least, least)},
                       {"subnormal_results", fateOf(add, {1.5 * least, -least}, least / 2, 0)}});
}

Cells examineFlushing(const Operation& multiply, Format format) {
  const double least = format.smallestNormal();
  return {{"subnormal_inputs", fateOf(multiply, {least / 2, 4}, 2 * least, 0)},
          {"subnormal_results", fateOf(multiply, {least, 0.5}, least / 2, 0)}};
}

Cells examineMultiplication(const Operation& multiply, Format format) {
  // (1 + j·spacing)·1.25 leaves every number of quarters, above both an even and an odd number.
  const double spacing = format.ulp(1);
  std::vector<Arguments> factors;
  std::vector<double> excess;
  for (const double sign : {1, -1}) {
    for (int j = 1; j < 8; ++j) {
      const auto [a, b, c] = factors.emplace_back(Arguments{sign * (1 + j * spacing), 1.25});
      excess.push_back(a * b - sign);
    }
  }
  return withRounding(directionOf(excess, multiply(factors), spacing),
                      examineFlushing(multiply, format));
}

Cells examineConversion(const Operation& convert, Format format) {
  const auto convertSum = [&](std::vector<Arguments> sums) {
    for (Arguments& sum : sums) sum = {sum.a + sum.b};
    return convert(sums);
  };
  const double subnormal = format.smallestNormal() / 2;
  return withRounding(roundingOf(convertSum, format.precision),
                      {{"subnormal_results", fateOf(convert, {subnormal}, subnormal, 0)}});
}

Arguments fusionTest(Format format) {
  const double small = std::ldexp(1, -(format.precision / 2 + 1));
  return {1 + small, 1 + small, -(1 + 2 * small)};
}

bool isFused(double result, Format format) {
  const auto [a, b, c] = fusionTest(format);
  return result == a * b + c;  // Exact in binary64.
}

Cells examineMultiplyAdd(const Operation& multiplyAdd, Format format) {
  const double got = multiplyAdd({fusionTest(format)}).front();
  const bool rounded = got == 0 || got == format.ulp(1);
  return {{"fusion", isFused(got, format) ? "fused" : rounded ? "not fused" : irregular}};
}

}  // namespace ulpine::probe

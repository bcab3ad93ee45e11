#include "reference/math/functions.h"

#include <bit>
#include <functional>
#include <iomanip>
#include <numbers>

#include "reference/exact/exact.h"
#include "reference/math/erf.h"
#include "reference/math/trigonometry.h"
#include "reference/testing/inputs.h"
#include "testing.h"

namespace ulpine::reference {
namespace {

using exact::Real;
using Truth = Real (*)(const Real&);

/// Finite inputs: of any exponent, evenly spread at several scales, and crowded around ±1.
Array inputs(std::size_t each) {
  Draw draw(1);
  Array xs{5e-324,
           -5e-324,
           0x1p-1022,
           709.78,
           -745.13,
           std::numeric_limits<double>::max(),
           6381956970095103 * 0x1p797};  // The double nearest to a multiple of π/2.
  for (std::size_t i = 0; i < each; ++i) {
    const double sign = i % 2 == 0 ? 1 : -1, small = std::ldexp(draw.between(-1, 1), -int(i % 60));
    xs.insert(xs.end(), {sign * std::bit_cast<double>(draw.word() % 0x7ff0000000000000), small,
                         sign + small, double(draw.word() % 200'000) * std::numbers::pi / 2});
    for (const double scale : {1, 3, 8, 40, 750}) xs.push_back(draw.between(-scale, scale));
  }
  return xs;
}

struct Audit {
  const char* name;
  double limit;
  std::function<double(double)> error;
};

Audit inUlps(const char* name, double limit, double (*ours)(double), Truth truth) {
  return {name, limit, [=](double x) { return exact::ulpError(ours(x), truth(x)); }};
}

const std::vector<Audit> audits{
    inUlps("exp", 1.5, math::exp, exact::exp),
    inUlps("expm1", 2.5, math::expm1, exact::expm1),
    inUlps("log", 1.5, math::log, exact::log),
    inUlps("log1p", 2, math::log1p, exact::log1p),
    inUlps("tanh", 3.5, math::tanh, exact::tanh),
    inUlps("sigmoid", 3.5, math::sigmoid, [](const Real& x) { return 1 / (1 + exact::exp(-x)); }),
    inUlps("sin", 2.5, math::sin, exact::sin),
    inUlps("cos", 2.5, math::cos, exact::cos),
    inUlps("erf", 5, math::erf, exact::erf),
    inUlps("erfc", 8, math::erfc, exact::erfc)};

/// Checks the worst error over `xs`, and returns it.
double expectWithinLimit(const Audit& audit, const Array& xs) {
  double worst = 0, worstInput = 0;
  for (const double x : xs) {
    const double error = audit.error(x);
    if (!std::isnan(worst) && !(error <= worst)) worst = error, worstInput = x;
  }
  INFO(audit.name << " at " << std::setprecision(17) << worstInput);
  CHECK(worst <= audit.limit);
  return worst;
}

TEST_CASE("The elementary functions agree with MPFR") {
  const Array xs = inputs(400);
  for (const Audit& audit : audits) expectWithinLimit(audit, xs);
}

TEST_CASE("The elementary functions agree with MPFR on 180,000 inputs", "[.full][audit]") {
  const Array xs = inputs(20'000);
  for (const Audit& audit : audits) WARN(audit.name << ": " << expectWithinLimit(audit, xs));
}

TEST_CASE("The elementary functions are right at zeros, infinities and NaN") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN(), inf = infinity;
  const auto expect = [](double (*function)(double), const Array& atEdges) {
    const Array edges{-inf, -0.0, 0, inf};
    CAPTURE(atEdges);
    CHECK(sameBits(build(4, [&](Index i) { return function(edges[i]); }), atEdges));
    CHECK(std::isnan(function(nan)));
  };
  expect(math::exp, {0, 1, 1, inf});
  expect(math::expm1, {-1, -0.0, 0, inf});
  expect(math::log, {nan, -inf, -inf, inf});
  expect(math::log1p, {nan, -0.0, 0, inf});
  expect(math::sigmoid, {0, 0.5, 0.5, 1});
  expect(math::sin, {nan, -0.0, 0, nan});
  expect(math::cos, {nan, 1, 1, nan});
  expect(math::erfc, {2, 1, 1, 0});
  for (const auto odd : {math::tanh, math::erf}) expect(odd, {-1, -0.0, 0, 1});
  CHECK(math::log1p(-1) == -inf);
  CHECK(math::tanh(1e-17) == 1e-17);
}

}  // namespace
}  // namespace ulpine::reference

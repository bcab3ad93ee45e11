#include "reference/math/functions.h"

#include <bit>
#include <functional>
#include <iomanip>
#include <numbers>

#include "reference/exact/activations.h"
#include "reference/math/erf.h"
#include "reference/math/gelu.h"
#include "reference/math/relu2.h"
#include "reference/math/silu.h"
#include "reference/math/softcap.h"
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

/// For x times a factor below 1. Where that factor is subnormal, |x| multiplies its rounding.
/// `condition` is how many times over the error of the factor's argument reaches the result.
Audit gated(const char* name, double limit, double (*ours)(double), Truth truth, Truth condition) {
  return {name, limit, [=](double x) {
            const Real y = truth(x);
            const double scale = std::max(std::abs(double(y)), std::abs(x) * 0x1p-1022);
            return exact::ulpError(ours(x), y, scale) / double(condition(x));
          }};
}

Real once(const Real&) { return 1; }
Real geluCondition(const Real& x) { return x < 0 ? 1 - exact::geluArgument(x) : 1; }

const std::vector<Audit> audits{inUlps("exp", 1.5, math::exp, exact::exp),
                                inUlps("expm1", 2.5, math::expm1, exact::expm1),
                                inUlps("log", 1.5, math::log, exact::log),
                                inUlps("log1p", 2, math::log1p, exact::log1p),
                                inUlps("tanh", 3.5, math::tanh, exact::tanh),
                                inUlps("sigmoid", 3.5, math::sigmoid, exact::sigmoid),
                                inUlps("sin", 2.5, math::sin, exact::sin),
                                inUlps("cos", 2.5, math::cos, exact::cos),
                                inUlps("erf", 5, math::erf, exact::erf),
                                inUlps("erfc", 8, math::erfc, exact::erfc),
                                inUlps("normalCdf", 8, math::normalCdf, exact::normalCdf),
                                gated("geluErf", 8, math::geluErf, exact::geluErf, once),
                                gated("silu", 4, math::silu, exact::silu, once),
                                gated("gelu", 5, math::gelu, exact::gelu, geluCondition)};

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
  expect(math::relu2, {0, 0, 0, inf});
  for (const auto odd : {math::tanh, math::erf}) expect(odd, {-1, -0.0, 0, 1});
  for (const auto gate : {math::gelu, math::geluErf, math::silu})
    expect(gate, {-0.0, -0.0, 0, inf});
  for (const auto slope : {math::geluSlope, math::siluSlope}) expect(slope, {0, 0.5, 0.5, 1});
  CHECK(math::log1p(-1) == -inf);
}

TEST_CASE("Each elementwise backward oracle adds dy times its forward function's derivative") {
  constexpr double dy = -1.75, cap = 30;
  Draw draw(2);
  Array xs{-1.2784645427610738, -0.7524614220710163};  // Where silu's and gelu's slopes are 0.
  for (const double scale : {1e-6, 2.0, 18.0}) {
    for (const double x : draw.values(100, scale)) xs.push_back(x);
  }
  // `backward` takes (x, dy, dx). Errors are in ULPs of the slope plus `slack`, which is the term
  // that the slope cancels against, or what the rounding of a forward output costs.
  const auto expect = [&](const char* name, auto backward, Truth forward, Truth slack,
                          Truth condition = once) {
    const auto error = [&](double x) {
      const Real change = dy * exact::derivative(forward, x);
      const double scale = std::abs(double(change)) + std::abs(dy * double(slack(x)));
      const double dx = scale / 3;
      return exact::ulpError(backward(x, dy, dx), dx + change, scale) / double(condition(x));
    };
    expectWithinLimit({name, 8, error}, xs);
  };
  const Truth trueSoftcap = [](const Real& x) { return exact::softcap(x, cap); };
  expect("silu", math::siluBwd, exact::silu, exact::sigmoid);
  expect(
      "gelu", math::geluBwd, exact::gelu,
      [](const Real& x) { return exact::sigmoid(exact::geluArgument(x)); }, geluCondition);
  expect("relu2", math::relu2Bwd, exact::relu2, [](const Real&) { return Real(0); });
  expect(
      "sigmoid",
      [](double x, double up, double dx) { return math::sigmoidBwd(math::sigmoid(x), up, dx); },
      exact::sigmoid, exact::sigmoid);
  expect(
      "softcap",
      [](double x, double up, double dx) {
        return math::softcapBwd(math::softcap(x, cap), up, dx, cap);
      },
      trueSoftcap, once);
  expectWithinLimit(inUlps(
                        "softcap", 5, [](double x) { return math::softcap(x, cap); }, trueSoftcap),
                    xs);
  expectWithinLimit(inUlps("relu2", 0.5, math::relu2, exact::relu2), xs);
  expectWithinLimit(inUlps(
                        "swiglu", 5, [](double x) { return math::swiglu(x, dy); },
                        [](const Real& x) { return exact::silu(x) * dy; }),
                    xs);
}

TEST_CASE("expm1 of many elements at once has the bits that it has for each") {
  Draw draw(1);
  Array x{0.0, -0.0, infinity, -infinity, std::nan(""), std::numbers::ln2, 0x1p-1074};
  for (const double scale : {1e-7, 1.0, 800.0})
    std::ranges::copy(draw.values(1000, scale), std::back_inserter(x));
  const Array each = build(x.size(), [&](Index i) { return math::expm1(x[i]); });
  math::expm1Each(x);
  CHECK(sameBits(x, each));
}

TEST_CASE("The elementwise oracles give the values that faulty kernels have missed") {
  CHECK(float(math::gelu(-13.24)) == 0);
  CHECK(math::gelu(20.625) == 20.625);
  CHECK(std::abs(math::gelu(-7) / -2.32e-15 - 1) < 0.01);
  CHECK(math::tanh(1e-17) == 1e-17);
  CHECK(std::abs(math::silu(-100) / -3.72e-42 - 1) < 0.001);
  CHECK(math::siluBwd(0, 1, 0) == 0.5);
  CHECK(math::softcapSlope(1 - 0x1p-40, 1) == 0x1p-39 - 0x1p-80);
}

}  // namespace
}  // namespace ulpine::reference

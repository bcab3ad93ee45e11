#include "conformance/judge/probe/functions.h"

#include <fmt/core.h>
#include <cmath>
#include <numbers>

#include "conformance/judge/verdict/gates.h"
#include "conformance/oracle/profile.h"
#include "reference/math/functions.h"
#include "reference/math/trigonometry.h"

namespace ulpine::probe {
namespace {

namespace math = reference::math;
using Allowance = Function::Allowance;
using Draw = decltype(Function::draw);

constexpr std::size_t samples = 1 << 15;

double ulp(double x) { return formatOf(Type::f32).ulp(x); }

Draw uniform(double low, double high) {
  return [=](Random& random) { return Arguments{random.uniform(low, high)}; };
}

Draw positive(double low, double high) {
  return [=](Random& random) { return Arguments{random.logUniform(low, high)}; };
}

Draw eitherSign(double low, double high) {
  return [=](Random& random) {
    const double sign = random.sign();
    return Arguments{sign * random.logUniform(low, high)};
  };
}

/// Half of the draws crowd towards 1, where a logarithm loses its relative accuracy.
Arguments nearOne(Random& random) {
  return random.oneIn(2) ? positive(0.5, 2)(random)
                         : Arguments{1 + eitherSign(0x1p-23, 0.5)(random).a};
}

/// Half of the draws lie within a few binades of [0.5, 2], where the logarithm is smallest.
Arguments awayFromOne(Random& random) {
  const double x = random.logUniform(2.001, random.oneOf({16, 0x1p126}));
  return {random.oneIn(2) ? x : 1 / x};
}

Arguments quotient(Random& random) {
  const double a = eitherSign(0x1p-60, 0x1p60)(random).a;
  return {a, random.logUniform(0x1p-60, 0x1p60)};
}

auto ofA(double (*function)(double)) {
  return [=](const Arguments& x) { return function(x.a); };
}

Allowance ulps(double count) {
  return {fmt::format("{} ULP", count), [=](double, double y) { return count * ulp(y); }};
}

Allowance absolute(int exponent) {
  return {fmt::format("2^{}", exponent), [=](double, double) { return std::ldexp(1, exponent); },
          true};
}

std::vector<Function> listFunctions() {
  using std::numbers::ln2, std::numbers::pi;
  const Profile vulkan = Profile().with("vulkan");
  const Allowance nothing{"anything", {}, true};
  const Allowance growing{"3 + 2|a| ULP",
                          [](double a, double y) { return (3 + 2 * std::abs(a)) * ulp(y); }};
  const Allowance viaInverse{"as 1/inversesqrt",
                             [=](double, double y) { return vulkan.root() * y; }};
  const Allowance viaExp{"as from exp", [=](double a, double y) { return vulkan.tanh(a, y); },
                         true};
  const auto exp2 = ofA([](double a) { return math::exp(a * ln2); });
  const auto log2 = ofA([](double a) { return math::log(a) / ln2; });
  const auto root = ofA([](double a) { return std::sqrt(a); });
  const auto inverseRoot = ofA([](double a) { return 1 / std::sqrt(a); });
  const Draw normal = positive(0x1p-126, 0x1p126);
  return {
      {"a / b", "", "2^-60 to 2^60", quotient, [](const Arguments& x) { return x.a / x.b; },
       ulps(2.5)},
      {"sqrt(a)", "", "2^-126 to 2^126", normal, root, viaInverse},
      {"inversesqrt(a)", "", "2^-126 to 2^126", normal, inverseRoot, ulps(2)},
      {"exp(a)", "exp", "-87 to 88", uniform(-87, 88), ofA(math::exp), growing},
      {"exp(a)", "exp", "-1 to 1", uniform(-1, 1), ofA(math::exp), growing},
      {"exp2(a)", "", "-125 to 127", uniform(-125, 127), exp2, growing},
      {"log(a)", "", "0.5 to 2", nearOne, ofA(math::log), absolute(-21)},
      {"log(a)", "", "elsewhere", awayFromOne, ofA(math::log), ulps(3)},
      {"log2(a)", "", "0.5 to 2", nearOne, log2, absolute(-21)},
      {"log2(a)", "", "elsewhere", awayFromOne, log2, ulps(3)},
      {"tanh(a)", "tanh", "-40 to 40", eitherSign(0x1p-30, 40), ofA(math::tanh), viaExp},
      {"tanh(a)", "tanh", "out to 1000", eitherSign(40, 1000), ofA(math::tanh), nothing},
      {"sin(a)", "", "-pi to pi", uniform(-pi, pi), ofA(math::sin), absolute(-11)},
      {"sin(a)", "", "out to 2^17", eitherSign(pi, 0x1p17), ofA(math::sin), nothing},
      {"cos(a)", "", "-pi to pi", uniform(-pi, pi), ofA(math::cos), absolute(-11)},
      {"cos(a)", "", "out to 2^17", eitherSign(pi, 0x1p17), ofA(math::cos), nothing},
  };
}

}  // namespace

const std::vector<Function>& functions() {
  static const std::vector<Function> all = listFunctions();
  return all;
}

Cells examineFunction(const Operation& evaluate, const Function& function) {
  Random random(1, function.expression + function.range);
  const Format f32 = formatOf(Type::f32);
  std::vector<Arguments> inputs(samples);
  for (Arguments& input : inputs) {
    const Arguments drawn = function.draw(random);
    // Not a pair of casts, which g++ 12 vectorises and then drops.
    input = {f32.round(drawn.a), f32.round(drawn.b)};
  }
  const std::vector<double> got = evaluate(inputs);

  const Allowance& allowed = function.vulkan;
  double mostUlp = 0, mostAbsolute = 0, ofAllowed = 0;
  Arguments worst = inputs.front();
  for (std::size_t i = 0; i < samples; ++i) {
    const double truth = function.truth(inputs[i]), error = std::abs(got[i] - truth);
    if (!std::isnan(mostUlp) && !(error / ulp(truth) <= mostUlp)) {
      mostUlp = error / ulp(truth);
      worst = inputs[i];
    }
    mostAbsolute = worse(mostAbsolute, error);
    if (allowed.error) ofAllowed = worse(ofAllowed, error / allowed.error(inputs[i].a, truth));
  }

  std::string at = fmt::format("{}", float(worst.a));
  if (worst.b != 0) at += fmt::format(", {}", float(worst.b));
  Cells cells{{"max_ulp", mostUlp}, {"at", at}, {"vulkan_allows", allowed.text}};
  if (allowed.error) cells.push_back({"of_allowed", ofAllowed});
  if (allowed.absolute) cells.push_back({"max_absolute", mostAbsolute});
  return cells;
}

}  // namespace ulpine::probe

// Ties the proofs to the program: their constants are the compiled ones, and their bounds hold
// against MPFR, in the ranges that are argued on paper too.
#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "reference/exact/exact.h"
#include "reference/spec/elementary.h"
#include "reference/testing/inputs.h"
#include "testing.h"

namespace ulpine::reference {
namespace {

using exact::Real;
using Values = std::map<std::string, double>;

/// The lines `NAME = VALUE` of a file of this folder, each as a `Number`.
template <class Number>
std::map<std::string, Number> valuesIn(const std::string& name) {
  std::ifstream file(ULPINE_PROOFS "/" + name);
  REQUIRE(file.is_open());
  std::map<std::string, Number> values;
  for (std::string line; std::getline(file, line);) {
    std::string key, equals, text;
    if (!(std::istringstream(line) >> key >> equals >> text) || equals != "=") continue;
    Real value;
    REQUIRE(mpfr_set_str(value.get(), text.c_str(), 0, MPFR_RNDN) == 0);
    values[key] = Number(value);
  }
  return values;
}

Real claim(const std::string& name) {
  static const auto claims = valuesIn<Real>("claims.txt");
  return claims.at(name);
}

/// Of any size, evenly spread at each of `scales`, and around each of `edges`.
Array inputs(std::initializer_list<double> scales, const Array& edges) {
  Draw draw(1);
  Array xs;
  for (int i = 0; i < 4000; ++i) {
    xs.push_back((i % 2 == 0 ? 1 : -1) * std::bit_cast<double>(draw.word() % 0x7ff0000000000000));
    for (const double scale : scales) xs.push_back(draw.between(-scale, scale));
  }
  for (const double edge : edges) {
    for (int step = -8; step <= 8; ++step) xs.push_back(edge * (1 + step * 0x1p-53));
  }
  return xs;
}

/// The largest |got − truth| as a share of its bound. Infinite for a NaN.
struct Worst {
  double share = 0, at = 0;

  void add(double x, double got, const Real& truth, const Real& bound) {
    const double found = std::abs(double((got - truth) / bound));
    if (!(found <= share)) *this = {std::isnan(found) ? infinity : found, x};
  }
  void require(const char* name) const {
    INFO(name << " reaches " << share << " of its bound at " << at);
    CHECK(share <= 1);
    CHECK(share > 0.25);  // A bound that no input comes near would test nothing.
  }
};

TEST_CASE("The proofs' constants are the compiled ones", "[proofs]") {
  using namespace constants;
  Values compiled{
      {"EXP_LOWEST", expLowest},       {"EXP_HIGHEST", expHighest}, {"LOG2E", log2e},
      {"LN2_HIGH", ln2High},           {"LN2_LOW", ln2Low},         {"OFFSET", exponentOffset},
      {"HALF_BIAS", halfExponentBias}, {"GELU_SCALE", geluScale},   {"GELU_CUBIC", geluCubic}};
  for (std::size_t k = 0; k < expSeries.size(); ++k)
    compiled["C" + std::to_string(k)] = expSeries[expSeries.size() - 1 - k];
  CHECK(valuesIn<double>("constants.txt") == compiled);
}

TEST_CASE("The specification's exp is within its proved bounds", "[proofs]") {
  const double lastFinite = double(claim("LAST_FINITE"));
  Array edges{lastFinite, constants::expLowest, constants::expHighest};
  // Where the result changes binade, and where k changes.
  for (int half = -2152; half <= 2048; half += half < -2030 || half > 2030 ? 1 : 7)
    edges.push_back(half * 0.34657359027997264);
  Array xs = inputs({0.35, 1, 30, 750}, edges);
  Draw draw(2);
  for (int i = 0; i < 4000; ++i) xs.push_back(draw.between(-712, -708));

  Worst inUlp, relative, subnormal;
  for (const double x : xs) {
    if (x > lastFinite || x < constants::expLowest) {
      REQUIRE(exp(x) == (x > 0 ? infinity : 0));
      continue;
    }
    const Real truth = exact::exp(x);
    if (truth < 0x1p-1022) {
      subnormal.add(x, exp(x), truth, claim("SUBNORMAL_ERROR"));
      continue;
    }
    const double binade = std::ldexp(1, int(mpfr_get_exp(truth.get())) - 1);
    inUlp.add(x, exp(x), truth, claim("ERROR_ABOVE_1") * binade);
    if (binade > 0x1p-1022) relative.add(x, exp(x), truth, claim("EXP_RELATIVE") * truth);
  }
  inUlp.require("exp");
  relative.require("exp, relative");
  subnormal.require("a subnormal exp");
}

TEST_CASE("The specification's tanh and gelu are within their proved bounds", "[proofs]") {
  const Real scale = exact::sqrt(2 / Real::pi()), cubic = Real::parse("0.044715");
  Worst ofTanh, ofGelu, ofTinyGelu;
  for (const double x :
       inputs({1, 4, 20}, {0x1p-300, 0x1p300, -0x1p300, 354.891356446692, 5e-324})) {
    ofTanh.add(x, tanh(x), exact::tanh(x), claim("TANH_ERROR"));
    const Real truth = Real(x) / 2 * (1 + exact::tanh(scale * (x + cubic * x * x * x)));
    Worst& worst = std::abs(x) < 0x1p-300 ? ofTinyGelu : ofGelu;
    worst.add(x, gelu(x), truth, claim("GELU_ERROR") * std::abs(x) + Real(5e-324) / 2);
  }
  ofTanh.require("tanh");
  ofGelu.require("gelu");
  ofTinyGelu.require("gelu near 0");
}

}  // namespace
}  // namespace ulpine::reference

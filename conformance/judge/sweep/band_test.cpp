#include "conformance/judge/sweep/band.h"

#include <bit>

#include "conformance/judge/sweep/sweep.h"
#include "conformance/ops/catalogue.h"
#include "testing.h"

namespace ulpine {
namespace {

std::uint32_t bandOf(float x) { return std::bit_cast<std::uint32_t>(x) >> bandBitsOf(Type::f32); }

/// The oracle's values, rounded. Every `period`th is then moved by up to `steps` bit patterns.
Tensor answers(const Standard& standard, const Band& band, std::size_t period,
               std::uint32_t steps) {
  std::vector<std::uint32_t> bits(band.size());
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = band.bits(i);
  const Expectation expectation =
      caseOfBits(*standard.op, band.type, bits).expect(standard.profile);
  Tensor y(band.type, {bits.size()});
  const auto values = y.edit<float>();
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const auto nearest = std::bit_cast<std::uint32_t>(float(expectation[0].elements[i].value));
    const std::uint32_t move = i % period == period / 2 ? steps - i / period % 2 : 0;
    values[i] = std::bit_cast<float>(nearest + move);
  }
  return y;
}

void requireSame(const Errors& screened, const Errors& plain) {
  REQUIRE(screened.inputs == plain.inputs);
  REQUIRE(screened.worst.has_value() == plain.worst.has_value());
  if (!plain.worst || screened.worst->ulps == plain.worst->ulps) return;
  REQUIRE(std::abs(screened.worst->ulps - plain.worst->ulps) < 0x1p-14);
}

void requireSame(const Result& screened, const Result& plain) {
  const Sweep &quick = *screened.sweep, &slow = *plain.sweep;
  REQUIRE(screened.failedCases == plain.failedCases);
  REQUIRE(quick.rounded == slow.rounded);
  requireSame(quick.normal, slow.normal);
  requireSame(quick.belowNormal, slow.belowNormal);
  for (std::size_t i = 0; i < slow.special.size(); ++i) {
    REQUIRE(quick.special[i].inputs == slow.special[i].inputs);
    REQUIRE(quick.special[i].unexpected == slow.special[i].unexpected);
    REQUIRE(quick.special[i].bits == slow.special[i].bits);
  }
}

void compareScreens(std::uint32_t stride, std::span<const float> places) {
  for (const Op* op : catalogue()) {
    if (!takesOneArgument(*op)) continue;
    std::uint32_t turn = 0;
    for (const float x : places) {
      const Band band{Type::f32, bandOf(x), stride};
      const Standard standard{op, {}, {.maxUlp = turn % 2 == 0 ? 2.0 : 0.0}, turn % 3 == 0};
      const Tensor y =
          answers(standard, band, band.size() / 5, std::array{2, 5, 1, 40, 3}[turn++ % 5]);
      CAPTURE(op->name, x);
      requireSame(judgeBand(standard, band, y), judgeBand(standard, band, y, Screen::off));
    }
  }
}

/// Zeros, subnormals, ties near 1, extrema, saturation, the tails, overflow, and what is not
/// finite.
constexpr std::array places{0.0f,    -0.0f,  -1e-39f, 2e-38f,   1e-20f,   6e-8f, -3e-8f,
                            1e-4f,   0.69f,  -0.75f,  -1.28f,   3.0f,     -5.5f, 9.0f,
                            -10.0f,  -13.1f, 17.0f,   -69.3f,   -87.3f,   88.7f, -103.f,
                            1.9e19f, 3e38f,  -3e38f,  INFINITY, -INFINITY};

TEST_CASE("The screen changes no count and no verdict") { compareScreens(31, places); }

TEST_CASE("The screen changes nothing in whole bands either", "[.full]") {
  compareScreens(1, places);
}

TEST_CASE("One wrong answer is found at any place in a run") {
  const Standard standard{&opNamed("exp")};
  const Band band{Type::f32, bandOf(1.5f), 32};
  const Tensor right = answers(standard, band, 1 << 30, 0);
  REQUIRE(judgeBand(standard, band, right).sweep->rounded == band.size());
  for (const std::size_t at : {0, 1, 255, 256, 1023, 1024, 1025, 31744, 31745, 32767}) {
    for (const float factor : {1.000001f, NAN, INFINITY, 0.0f}) {
      Tensor y = right;
      y.edit<float>()[at] *= factor;
      const Result result = judgeBand(standard, band, y);
      REQUIRE(result.failedCases == 1);
      REQUIRE(result.sweep->wrong->bits == band.bits(at));
    }
  }
}

TEST_CASE("A wrong answer is counted though its run has a worse one") {
  const Band band{Type::f32, bandOf(1.5f), 32};
  for (const auto& [claim, steps] : {std::pair(0.0, 5u), {1.0, 2u}}) {
    const Standard standard{&opNamed("exp"), {}, {.maxUlp = claim}};
    Tensor y = answers(standard, band, 1 << 30, 0);
    y.edit<std::uint32_t>()[100] += steps;
    y.edit<std::uint32_t>()[200] += 50;
    REQUIRE(judgeBand(standard, band, y).failedCases == 2);
  }
}

TEST_CASE("MPFR settles the ties that binary64 cannot") {
  // sigmoid x = ½ + x/4 − x³/48 + …, so at x = 3·2⁻²³ it is 2⁻⁷⁰ short of a tie whose even side is
  // up.
  const Standard standard{&opNamed("sigmoid")};
  const Band band{Type::f32, bandOf(0x3p-23f), 1 << 20};
  for (const auto& [got, rounded] : {std::pair(0.5 + 0x1p-24, 1u), {0.5 + 0x2p-24, 0u}}) {
    const Tensor y(Type::f32, {1}, std::span(&got, 1));
    REQUIRE(judgeBand(standard, band, y).sweep->rounded == rounded);
  }
}

}  // namespace
}  // namespace ulpine

// Cases in which binary64 alone gives the wrong verdict. `judgeByRival` is the gates without MPFR.
#include "conformance/judge/verdict/referee.h"

#include "conformance/judge/verdict/gates.h"
#include "conformance/ops/by_hand/draws.h"
#include "conformance/ops/catalogue.h"
#include "conformance/oracle/sampling.h"
#include "testing.h"

namespace ulpine {
namespace {

Tensor filled(std::size_t n, double value, Type type = Type::f32) {
  return {type, {n}, std::vector(n, value)};
}

/// a + b = `got`, n times. The case's y is the kernel's answer.
Case addition(double a, double b, double got, std::size_t n = 1) {
  return {
      opNamed("add"), Call{"add", Type::f32, {n}}, {filled(n, a), filled(n, b), filled(n, got)}};
}

/// The f32 number below 2²⁰, which lies exactly H = u·2²⁰ from it.
constexpr double justBelow = 0x1p20 - 0x1p-4;

TEST_CASE("An error that only MPFR sees to be past H fails") {
  const Case testCase = addition(0x1p20, 0x1p-40, justBelow);
  const Expectation expectation = testCase.expect({});
  CHECK_FALSE(judgeByRival(testCase, expectation, testCase.operands).fault);
  const Measurement measurement = judge(testCase, expectation, testCase.operands, {});
  CHECK(measurement.fault);
  CHECK(measurement.ofBound == 1 + 0x1p-36);
  CHECK(measurement.closeCalls == 1);

  const Case within = addition(0x1p20, -0x1p-40, justBelow);
  CHECK(judge(within, within.expect({}), within.operands, {}).ofBound == 1 - 0x1p-36);
}

TEST_CASE("A kernel that is closer to the truth than binary64 keeps its claim") {
  // 2⁴⁰ + 2⁻¹⁴ − 2⁴⁰ + 1, of which binary64 loses the second term.
  const Case testCase(
      opNamed("matmul"), Call{"matmul", Type::f32, {1, 4, 1}},
      {Tensor(Type::f32, {4}, std::array{0x1p20, 0x1p-14, -0x1p20, 1.0}),
       Tensor(Type::f32, {4}, std::array{0x1p20, 1.0, 0x1p20, 1.0}), filled(1, 1 + 0x1p-14)});
  const Expectation expectation = testCase.expect({});
  CHECK(judgeByRival(testCase, expectation, testCase.operands, {1}).fault);
  CHECK_FALSE(judge(testCase, expectation, testCase.operands, {}, {1}).fault);
}

TEST_CASE("The precision gate's two limits are settled too") {
  Case testCase = addition(0x1p20, 0x1p-40, justBelow, 1024);
  testCase.inputs = Inputs::independent;
  const auto expectSettled = [&](double sigma, std::size_t calls) {
    const Expectation expectation = only(std::vector(1024, Estimate{0x1p20, 1, 0, sigma}));
    CHECK_FALSE(judgeByRival(testCase, expectation, testCase.operands).fault);
    const Measurement measurement = judge(testCase, expectation, testCase.operands, {});
    CHECK((measurement.fault && measurement.fault->gate == Gate::precision));
    CHECK(measurement.closeCalls == calls);
  };
  expectSettled(0x1p-5, 1024);  // Every error is 2σ.
  testCase["y"] = filled(1024, 0x1p20);
  testCase["y"].set(7, justBelow);
  expectSettled(0x1p-8, 1);  // One error is 16σ.
}

TEST_CASE("Whether an infinity is within reach is settled too") {
  const Case testCase(
      opNamed("add"), Call{"add", Type::f16, {1}},
      {filled(1, 65472, Type::f16), filled(1, 0x1p-10, Type::f16), filled(1, infinity, Type::f16)});
  const Expectation roundedDown = only({{65472, 32}});
  CHECK(judgeByRival(testCase, roundedDown, testCase.operands).fault);
  CHECK_FALSE(judge(testCase, roundedDown, testCase.operands, {}).fault);
}

TEST_CASE("A draw between binary64's edge of a token and MPFR's is settled too") {
  // Each small weight is less than half an ULP of the binary64 sum, and is lost.
  std::vector scores(1024, -37.5);
  scores.front() = scores.back() = 0;
  const auto startOfLast = [&](Oracle oracle) {
    return allowedDraws(scores, scores.size(), 1, {}, 0, oracle).back().value_or(Draws()).from;
  };
  const double early = startOfLast(Oracle::binary64), start = startOfLast(Oracle::mpfr);
  REQUIRE(start - early > 0x1p-50);
  const auto lastIsAllowed = [&](double draw) {
    Random random(1);
    const auto allowed = allowedTokens(scores, scores.size(), 1, stateDrawing(draw, random), {});
    return std::ranges::count(allowed, scores.size() - 1) == 1;
  };
  CHECK_FALSE(lastIsAllowed((early + start) / 2));
  CHECK(lastIsAllowed(start + 0x1p-52));
}

TEST_CASE("Only the elements in doubt go to MPFR, and none once one has failed") {
  Case testCase = addition(0x1p20, -0x1p-40, 0x1p20, 100);
  const auto closeCalls = [&] {
    return judge(testCase, testCase.expect({}), testCase.operands, {}).closeCalls;
  };
  CHECK(closeCalls() == 0);
  for (const std::size_t i : {3, 50, 99}) testCase["y"].set(i, justBelow);
  CHECK(closeCalls() == 3);
  testCase["y"].set(0, 5);
  CHECK(closeCalls() == 0);
}

}  // namespace
}  // namespace ulpine

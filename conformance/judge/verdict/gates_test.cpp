#include "conformance/judge/verdict/gates.h"

#include "conformance/cases/random.h"
#include "conformance/data/errors.h"
#include "conformance/judge/check/given.h"
#include "conformance/ops/catalogue.h"
#include "testing.h"

using namespace ulpine;

namespace {

/// Judges `got` against `estimates` as the output of an op with one input.
Measurement measure(const std::vector<Estimate>& estimates, const std::vector<double>& got,
                    Type type = Type::f32, Inputs inputs = Inputs::any, const Claim& claim = {}) {
  Case testCase = caseOf(Call{"exp", type, {got.size()}});
  testCase.inputs = inputs;
  const std::vector after{testCase["x"], Tensor(type, {got.size()}, got)};
  return judgeByRival(testCase, only(estimates), after, claim);
}

std::optional<Gate> gateOf(const Measurement& measurement) {
  return measurement.fault ? std::optional(measurement.fault->gate) : std::nullopt;
}

}  // namespace

TEST_CASE("The bound gate admits H and no more") {
  CHECK_FALSE(measure({{1, 0x1p-22}}, {1 + 0x1p-22}).fault);
  const Measurement beyond = measure({{1, 0x1p-22}}, {1 + 3 * 0x1p-23});
  CHECK(gateOf(beyond) == Gate::bound);
  CHECK(beyond.ofBound == 1.5);
  CHECK(beyond.maxUlp == 3);
}

TEST_CASE("An element is measured alike alone and among many, which hide no record of its own") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    // With a loose bound, or scale, one figure's record says nothing of another's.
    const Claim claim{random.oneOf({0, 3.9, 4.1})};
    std::vector<Estimate> estimates;
    std::vector<double> got;
    Measurement worst;
    for (int i = 0; i < 60; ++i) {
      const double size = random.logUniform(0x1p-140, 1e3), ulp = formatOf(Type::f32).ulp(size);
      const double stored = formatOf(Type::f32).round(size);
      const double value = stored + ulp * random.uniform(-4, 4);
      const double bound = ulp * random.oneOf({3.9, 8, 8, 64, 1e9, infinity});
      estimates.push_back({value, bound, size * random.oneOf({0, 0, 16})});
      got.push_back(random.oneIn(400) ? random.oneOf({0, notANumber, infinity}) : stored);
      const Measurement one =
          measure({estimates.back()}, {got.back()}, Type::f32, Inputs::any, claim);
      worst.maxUlp = worse(worst.maxUlp, one.maxUlp);
      worst.ofBound = worse(worst.ofBound, one.ofBound);
      worst.evidence += one.evidence;
      if (!worst.fault) worst.fault = one.fault;
    }
    const Measurement all = measure(estimates, got, Type::f32, Inputs::any, claim);
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    CHECK(same(all.maxUlp, worst.maxUlp));
    CHECK(same(all.ofBound, worst.ofBound));
    CHECK(all.evidence == worst.evidence);
    CHECK(all.fault.has_value() == worst.fault.has_value());
  }
}

TEST_CASE("NaN fails wherever it is") {
  CHECK(measure({{1, 1e30}, {1, 0.1}}, {notANumber, 1}).fault);
  CHECK(measure({{1, 0.1}, {1, 0.1}}, {notANumber, 5}).fault);
  CHECK(measure({{notANumber, 1}}, {1}).fault);
  CHECK(measure({{notANumber, 1}}, {notANumber}).fault);
  CHECK(measure({{1, notANumber}}, {1}).fault);
  CHECK(measure({{-infinity, 0}}, {notANumber}).fault);
  CHECK(std::isnan(measure({{1, 0.1}, {1, 0.1}}, {notANumber, 1}).ofBound));
}

TEST_CASE("An infinity is right only where the bound passes the type's largest value") {
  CHECK_FALSE(measure({{65500, 10}}, {infinity}, Type::f16).fault);
  CHECK(measure({{65500, 1}}, {infinity}, Type::f16).fault);
  CHECK(measure({{65500, 10}}, {-infinity}, Type::f16).fault);
  CHECK_FALSE(measure({{1, 1e5}}, {-infinity}, Type::f16).fault);
  CHECK_FALSE(measure({{-infinity, 0}}, {-infinity}).fault);
  CHECK(measure({{-infinity, 0}}, {-3e38}).fault);
}

TEST_CASE("A suite's range admits the infinities that the gate admits") {
  for (const Estimate estimate : {Estimate{1, 1e5}, {65500, 10}, {-65500, 10}, {65500, 1}}) {
    const auto [low, high] = acceptedRange(estimate, Type::f16, {}).value();
    CHECK((low == -infinity) == !measure({estimate}, {-infinity}, Type::f16).fault);
    CHECK((high == infinity) == !measure({estimate}, {infinity}, Type::f16).fault);
  }
}

TEST_CASE("A zero is excused only as far as flushing explains it") {
  CHECK_FALSE(measure({{1e-5, 1e-9}}, {0}, Type::f16).fault);
  CHECK(gateOf(measure({{1, 2}}, {0}, Type::f32, Inputs::any, {4})) == Gate::claim);
  const std::vector estimates(1024, Estimate{1e-3, 1e-2, 1, 1e-6});
  CHECK(gateOf(measure(estimates, std::vector(1024, 0.0), Type::f32, Inputs::independent)) ==
        Gate::precision);
}

TEST_CASE("16-bit storage may round once, to nearest") {
  CHECK_FALSE(measure({{257, 0}}, {256}, Type::bf16).fault);
  CHECK(gateOf(measure({{255, 0}}, {256}, Type::bf16)) == Gate::exact);
  CHECK(measure({{257.5, 1e-3}}, {256}, Type::bf16).fault);
}

TEST_CASE("An element that excludes nothing is no evidence") {
  CHECK(measure({{1, 0.1}, {1, 2}, {}}, {1, 1, notANumber}).evidence == 1);
  CHECK_FALSE(measure({{}}, {notANumber}).fault);
}

TEST_CASE("The precision gate needs independent inputs and a large sample") {
  const Estimate loose{1, 1e-2, 0, 1e-6};
  const std::vector<Estimate> estimates(1024, loose);
  const std::vector noisy(1024, 1 + 3e-6);
  CHECK(gateOf(measure(estimates, noisy, Type::f32, Inputs::independent)) == Gate::precision);
  CHECK_FALSE(measure(estimates, noisy).fault);
  CHECK_FALSE(measure({loose}, {1 + 3e-6}, Type::f32, Inputs::independent).fault);

  std::vector oneOutlier(1024, 1.0);
  oneOutlier[7] += 15e-6;
  CHECK_FALSE(measure(estimates, oneOutlier, Type::f32, Inputs::independent).fault);
  oneOutlier[7] += 2e-6;
  CHECK(measure(estimates, oneOutlier, Type::f32, Inputs::independent).fault->where == "y[7]");
}

TEST_CASE("A claim tighter than the bound is held to") {
  CHECK(gateOf(measure({{1, 1e-3}}, {1 + 0x1p-22}, Type::f32, Inputs::any, {1})) == Gate::claim);
  CHECK_FALSE(measure({{1, 1e-3}}, {1 + 0x1p-22}, Type::f32, Inputs::any, {2}).fault);
}

TEST_CASE("Outside the domain, IEEE 754's answers are expected") {
  const auto special = [](Estimate estimate, double got) {
    return measure({estimate}, {got}, Type::f32, Inputs::special).fault.has_value();
  };
  CHECK_FALSE(special({notANumber, notANumber}, notANumber));
  CHECK(special({notANumber, notANumber}, 0));
  CHECK(special({-0.0, 1e-30}, 0));
  CHECK(special({1e-40, 1e-30}, 0));
  CHECK(special({1e50, 1e43}, 3e38));
}

TEST_CASE("A user's own case is refused if it asks for the rank of a NaN") {
  for (const Call& call : {Call{"argmax", Type::f32, {3}}, Call{"top_k", Type::f32, {3, 1}},
                           Call{"sample_top_k", Type::f32, {3, 1}, {1}}}) {
    Case testCase = caseOf(call);
    testCase["x"].set(0, 5);
    CHECK_NOTHROW(GivenCase(*testCase.op, call, testCase.operands, {}, Inputs::any).expectation());
    testCase["x"].set(1, notANumber);
    CHECK_THROWS_AS(GivenCase(*testCase.op, call, testCase.operands, {}, Inputs::any).expectation(),
                    InputError);
  }
}

TEST_CASE("A profile's name gives it back, and a mistake names the nearest setting") {
  for (const char* name :
       {"ieee", "vulkan", "ieee,multiplicands=tf32,rounding=directed",
        "vulkan,accumulator=f16,rounding=nearest", "pytorch,expanded_heads=32"}) {
    CHECK(Profile().with(name).name() == name);
  }
  CHECK(Profile().with(" Vulkan, probabilities = BF16").name() == "vulkan,probabilities=bf16");
  CHECK_THROWS_AS(Profile().with("expanded_heads=2"), InputError);
  CHECK_THROWS_WITH(Profile().with("rounding=nearst"),
                    "unknown rounding 'nearst'; the nearest is 'nearest' of: nearest, directed");
}

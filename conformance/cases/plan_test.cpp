#include "conformance/cases/plan.h"

#include <algorithm>
#include <set>

#include "conformance/cases/any_case.h"
#include "conformance/cases/shapes.h"
#include "conformance/ops/catalogue.h"
#include "conformance/oracle/sampling.h"
#include "properties.h"

using namespace ulpine;

namespace {

Plan planOf(const char* name, std::uint64_t seed, Effort effort,
            const std::vector<std::string>& conditions = {}) {
  const Op& op = opNamed(name);
  const ShapeSpace worded(op, {}, alternativesOf(op, conditions));
  const Restriction restriction = [&](const Sizes& sizes) {
    return worded.alternativeAt(sizes) != nullptr;
  };
  return planCases(op, ShapeSpace(op, restriction, worded.alternatives()), seed, effort);
}

bool has(const Plan& plan, const std::function<bool(const Sizes&)>& wanted) {
  return std::ranges::any_of(plan.cases, [&](const PlannedCase& c) {
    return wanted(c.layout.spread ? c.layout.spread->callOf({.sizes = c.recipe.sizes}).sizes
                                  : c.recipe.sizes);
  });
}

}  // namespace

TEST_CASE("A plan meets 1, primes, each side of tile edges and GPT-2's sizes on every axis") {
  const auto plan = planOf("matmul", 1, Effort::normal).cases;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::set<std::uint64_t> seen;
    for (const PlannedCase& planned : plan) seen.insert(planned.recipe.sizes[axis]);
    for (const int size : {1, 7, 8, 9, 251, 255, 256, 257, 768, 3072, 50257, 65536})
      CHECK(seen.contains(size));
  }
}

TEST_CASE("A plan meets two large sizes at once") {
  for (const std::uint64_t seed : {1, 2, 3}) {
    std::set<Sizes> seen;  // Of past and dim.
    for (const PlannedCase& planned : planOf("attention", seed, Effort::normal).cases)
      seen.insert({planned.recipe.sizes[1], planned.recipe.sizes[4]});
    for (const Sizes& pair : {Sizes{128, 128}, Sizes{131, 64}, Sizes{1031, 8}, Sizes{64, 131}})
      CHECK(seen.contains(pair));
  }
}

TEST_CASE("A seed names one plan, and another seed another") {
  const auto recipes = [](std::uint64_t seed) {
    std::vector<std::pair<Sizes, std::uint64_t>> all;
    for (const auto& c : planOf("attention", seed, Effort::quick).cases)
      all.emplace_back(c.recipe.sizes, c.recipe.valueSeed);
    return all;
  };
  CHECK((recipes(5) == recipes(5)));
  CHECK((recipes(5) != recipes(6)));
}

TEST_CASE("A restriction is kept, and still leaves many cases") {
  const Restriction tiles = [](const Sizes& s) {
    return s[0] % 16 == 0 && s[1] % 16 == 0 && s[2] % 16 == 0;
  };
  const auto plan =
      planCases(opNamed("matmul"), ShapeSpace(opNamed("matmul"), tiles), 1, Effort::normal).cases;
  CHECK(plan.size() > 100);
  CHECK(std::ranges::all_of(plan, [&](const PlannedCase& c) { return tiles(c.recipe.sizes); }));
}

TEST_CASE("A plan opens with a large case, and reaches the sizes of today's models") {
  const Plan softmax = planOf("softmax", 1, Effort::normal);
  CHECK(opNamed("softmax").work(softmax.cases.front().recipe.sizes) > 0x1p17);
  CHECK(has(softmax, [](const Sizes& s) { return s[0] > 1 && s[1] == 262144; }));
  CHECK(has(planOf("matmul_t", 1, Effort::normal), [](const Sizes& s) {
    return s == Sizes{16, 4096, 4096};
  }));
  const Plan attention = planOf("attention", 1, Effort::normal);
  CHECK(has(attention, [](const Sizes& s) { return s == Sizes{2, 8192, 32, 8, 128}; }));
  CHECK(has(attention, [](const Sizes& s) { return s[1] == 131072; }));
  CHECK(has(planOf("embed", 1, Effort::normal),
            [](const Sizes& s) { return s[1] * s[2] > 1 << 24; }));
  CHECK(has(planOf("add_bias", 1, Effort::thorough),
            [](const Sizes& s) { return s[0] * s[1] > 1U << 31; }));
}

TEST_CASE("Only what leaves each result as it is can be spread") {
  using Axes = std::vector<std::size_t>;
  CHECK(spreadableSizesOf(opNamed("softmax")) == Axes{0});
  CHECK(spreadableSizesOf(opNamed("embed")) == Axes{0, 1});
  CHECK(spreadableSizesOf(opNamed("rope")) == Axes{0});
  CHECK(spreadableSizesOf(opNamed("cross_entropy")).empty());
  CHECK(spreadableSizesOf(opNamed("causal_softmax")).empty());
}

TEST_CASE("Each alternative that a kernel names is met, with its free sizes above their least") {
  const Plan plan =
      planOf("matmul", 1, Effort::normal,
             {"m < 90", "k == 3 * 512", "n == 300 || n == 7e2 || k * n == 1536 * 77"});
  CHECK(plan.unmet.empty());
  CHECK(plan.cases.size() > 50);
  CHECK_FALSE(has(plan, [](const Sizes& s) { return s[0] >= 90 || s[1] != 1536; }));
  for (const std::uint64_t n : {77, 300, 700}) {
    CHECK(has(plan, [=](const Sizes& s) { return s == Sizes{89, 1536, n}; }));
    CHECK(has(plan, [=](const Sizes& s) { return s[0] > 4 && s[0] < 20 && s[2] == n; }));
  }
}

TEST_CASE("Scalars keep to their conditions, and each value that is named is met") {
  const Op& op = opNamed("attention");
  std::set<std::pair<std::uint64_t, float>> seen;
  for (const PlannedCase& c :
       planOf("attention", 1, Effort::quick,
              {"scale == 1 / sqrt(dim) || scale == 7", "dim == 3 || dim == 80"})
           .cases)
    seen.emplace(c.recipe.sizes[4],
                 makeCase(op, Type::f32, Domain(Type::f32, {}), c.recipe).call.scalars[0]);
  CHECK(seen == decltype(seen){
                    {3, float(1 / std::sqrt(3))}, {3, 7}, {80, float(1 / std::sqrt(80))}, {80, 7}});
}

TEST_CASE("A condition keeps to the budget, and what that leaves out is reported") {
  for (const char* condition :
       {"cols == 4096", "cols == 1000000", "cols % 8192 == 0", "rows == cols"}) {
    const Plan plan = planOf("rms_norm", 1, Effort::normal, {condition});
    double work = 0;
    for (const PlannedCase& c : plan.cases) work += opNamed("rms_norm").work(c.recipe.sizes);
    CAPTURE(condition);
    CHECK((plan.unmet.empty() && plan.cases.size() > 20 && work < 0x1p28));
  }
  CHECK_THAT(planOf("matmul", 1, Effort::normal, {"k == n", "k == 64 || k == 65536"}).unmet.at(0),
             Catch::Matchers::StartsWith("m=1 k=65536 n=65536 was not run"));
  CHECK(planOf("matmul", 1, Effort::normal, {"k == 0 || k == 5"}).unmet.size() == 1);
  // Neither the end of an index type nor a limit on mere repeats is a size that anyone asks for.
  CHECK(planOf("softmax", 1, Effort::normal, {"cols < 2^31", "rows * cols <= 2147483647"})
            .unmet.empty());
  const Plan repeats = planOf("softmax", 1, Effort::normal, {"rows <= 65535", "cols == 4096"});
  CHECK((repeats.unmet.empty() && repeats.notes.size() == 1));
}

TEST_CASE("Shrinking finds the least failing shape") {
  const ShapeSpace shapes(opNamed("softmax"), {});
  CHECK(shapes.shrink({77, 4099}, [](const Sizes& s) { return s[0] > 2 && s[1] > 300; }) ==
        Sizes{3, 301});
}

TEST_CASE("Every op's cases are valid, and its oracle is never NaN inside the domain") {
  for (const Op* op : catalogue()) {
    rc::prop(op->name, [&] {
      const Case testCase = anyCase(*op, *rc::gen::elementOf(storageTypes));
      const Case checked(*op, testCase.call, testCase.operands);
      for (const Expected& expected : checked.expect({})) {
        RC_ASSERT(expected.elements.empty() != expected.allowed.empty());
        for (const Estimate& e : expected.elements) {
          RC_ASSERT(!e.judged() || std::abs(e.value) > 0x1p128 ||
                    (!std::isnan(e.value) && e.bound >= 0));
        }
      }
    });
  }
}

TEST_CASE("A sampler's draw allows one token, unless its scores are in doubt") {
  const std::vector<double> scores{0, 0, -1e-4};
  const std::uint64_t state = 0;  // Its draw is 0.883.
  CHECK(allowedTokens(scores, 2, 1, state, {}) == std::vector<std::uint64_t>{1});
  CHECK(std::ranges::count(allowedTokens(scores, 2, 1, state, {}, 1e-4), 2) == 1);
}

#include "conformance/cases/plan.h"

#include <algorithm>
#include <set>

#include "conformance/cases/any_case.h"
#include "conformance/cases/shapes.h"
#include "conformance/ops/catalogue.h"
#include "conformance/oracle/sampling.h"
#include "properties.h"

using namespace ulpine;

TEST_CASE("A plan meets 1, primes, each side of tile edges and GPT-2's sizes on every axis") {
  const Op& op = opNamed("matmul");
  const auto plan = planCases(op, 1, Effort::normal);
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
    for (const PlannedCase& planned : planCases(opNamed("attention"), seed, Effort::normal))
      seen.insert({planned.recipe.sizes[1], planned.recipe.sizes[4]});
    for (const Sizes& pair : {Sizes{128, 128}, Sizes{131, 64}, Sizes{1031, 8}, Sizes{64, 131}})
      CHECK(seen.contains(pair));
  }
}

TEST_CASE("A seed names one plan, and another seed another") {
  const auto recipes = [](std::uint64_t seed) {
    std::vector<std::pair<Sizes, std::uint64_t>> all;
    for (const auto& c : planCases(opNamed("attention"), seed, Effort::quick))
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
  const auto plan = planCases(opNamed("matmul"), 1, Effort::normal, tiles);
  CHECK(plan.size() > 100);
  CHECK(std::ranges::all_of(plan, [&](const PlannedCase& c) { return tiles(c.recipe.sizes); }));
}

TEST_CASE("Sizes that a kernel names are met together, though no ladder has them") {
  const Restriction fixed = [](const Sizes& s) {
    return s[0] < 90 && s[1] == 1536 && (s[2] == 300 || s[2] == 700);
  };
  const auto plan = planCases(opNamed("matmul"), 1, Effort::normal, fixed,
                              {"m < 90", "k == 1536", "n == 300 || n == 7e2"});
  const auto sizesOf = [](const PlannedCase& c) { return c.recipe.sizes; };
  CHECK(plan.size() > 50);
  CHECK(std::ranges::all_of(plan, fixed, sizesOf));
  CHECK(std::ranges::any_of(plan, &PlannedCase::repeated));
  for (const Sizes& sizes : {Sizes{1, 1536, 300}, {1, 1536, 700}, {8, 1536, 700}, {89, 1536, 300}})
    CHECK(std::ranges::count(plan, sizes, sizesOf) > 0);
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

#include "conformance/cases/shape_draws.h"

#include <rapidcheck/Random.h>

#include "testing.h"

TEST_CASE("Shapes are drawn from RapidCheck's own numbers") {
  for (const std::uint64_t seed : {0ULL, 1ULL, 0x9e3779b97f4a7c15ULL}) {
    rc::Random attempts(seed);
    for (unsigned attempt = 1; attempt <= 64; ++attempt) {
      rc::Random theirs = attempts.split();
      ulpine::ShapeDraws ours(seed, attempt);
      for (int draw = 0; draw < 64; ++draw) REQUIRE(ours.below(~0ULL) == theirs.split().next());
    }
  }
}

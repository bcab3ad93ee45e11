#include <algorithm>
#include <array>

#include "conformance/cases/families.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& /*profile*/) {
  const auto x = subject.values("x");
  if (!allWithin(subject["x"], -infinity, infinity)) return Expectation(1);  // NaN has no rank.
  return {{.allowed = {std::uint64_t(std::ranges::max_element(x) - x.begin())}}};
}

/// Two neighbours from the far ends of the type, where a starting value or a sentinel would be.
void fillExtremes(Draft& draft) {
  const double top = formatOf(draft.type()).largest();
  const std::array rising{-infinity, -infinity, -top, -top / 2, -0.0, 0.0, top, infinity, infinity};
  const std::size_t low = draft.random.below(rising.size() - 1);
  const auto x = draft.main();
  draft.clamped = false;
  std::ranges::fill(x, rising[low]);
  for (std::uint64_t i = draft.random.below(3); i < 3; ++i) {
    x[draft.random.tellingIndex(x.size())] = rising[low + 1];
  }
}

const Registration argmax({
    .name = "argmax",
    .result = "the lowest index of the largest value",
    .operands = {input("x", {"n"}), output("index", {"1"}, Type::u32)},
    .sizes = {{"n", 262145}},
    .domain = "Any value but NaN, infinities included.",
    .bound = "exact",
    .derivation =
        "Comparisons do not round, so there is one right answer. The two zeros are equal.",
    .expect = expect,
    .families = rankFamilies() + maskFamilies() +
                Families{{"extremes", fillExtremes, Inputs::any, 8}},
    .landmarks = {{4099}, {50257}},
});

}  // namespace
}  // namespace ulpine

#include <algorithm>

#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& /*profile*/) {
  auto x = subject.values("x");
  if (!allWithin(subject["x"], -infinity, infinity)) {  // NaN has no rank, and cannot be sorted.
    return only(std::vector(subject.size("k"), Estimate{std::nan(""), 0}));
  }
  std::ranges::sort(x, std::greater());  // topKBuffer's result, without its n·k steps.
  return eachElement(subject.size("k"), [&](std::size_t i) {
    return Estimate{i < x.size() ? x[i] : -infinity, 0};
  });
}

const Registration topK({
    .name = "top_k",
    .result = "the k largest values, descending, with repeats, padded with −∞",
    .operands = {input("x", {"n"}), output("y", {"k"})},
    .sizes = {{"n"}, {"k", 4097}},
    .domain = "k may exceed n. −∞ is allowed if some entry is finite.",
    .bound = "exact",
    .derivation = "Comparisons do not round, so H = 0. The two zeros are equal.",
    .expect = expect,
    .families = rankFamilies() + maskFamilies(),
    .landmarks = {{1031, 1031}, {4099, 300}, {50257, 40}},
    .arithmetic = [](const Sizes& s) { return double(s[0]) * double(s[1]); },
});

}  // namespace
}  // namespace ulpine

#include "reference/targets.h"

#include <hwy/targets.h>

#include "conformance/cases/shapes.h"
#include "conformance/judge/verdict/gates.h"
#include "conformance/model/calls.h"
#include "conformance/ops/catalogue.h"
#include "testing.h"

namespace ulpine {
namespace {

/// Every estimate of a case, and the figures of a right answer to it.
std::vector<double> figuresOf(const Case& testCase, const Profile& profile) {
  const Expectation expectation = testCase.expect(profile);
  const Measurement found = judge(testCase, expectation, rightAnswers(testCase), profile);
  std::vector<double> figures{found.maxUlp,           found.ofBound,
                              found.ofLimit,          found.resolution,
                              double(found.evidence), found.ofTypical.value_or(0)};
  for (const Expected& expected : expectation) {
    for (const auto& [value, bound, scale, typical] : expected.elements)
      figures.insert(figures.end(), {value, bound, scale, typical});
  }
  return figures;
}

}  // namespace

TEST_CASE("Four at a time, every op has the figures that it has one at a time") {
  if (!reference::ordered::runsOnAvx2()) {
    WARN("SKIPPED: lanes need AVX2");
    return;
  }
  const std::array profiles{"ieee", "vulkan,multiplicands=f16", "eager", "accumulator=f16"};
  const auto isSame = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  Random random(1);
  for (const Op* op : catalogue()) {
    for (std::size_t family = 0; family < op->families.size(); ++family) {
      const Profile profile = Profile().with(profiles.at(random.below(profiles.size())));
      const Type type = random.oneIn(3) ? Type::bf16 : Type::f32;
      const std::uint64_t seed = random.word();
      const std::optional<Sizes> sizes = ShapeSpace(*op, {}).draw(seed, 2048);
      if (!sizes) continue;
      const Case testCase =
          makeCase(*op, type, Domain(type, profile), {*sizes, family, seed, seed});
      const std::vector<double> inFours = figuresOf(testCase, profile);
      hwy::SetSupportedTargetsForTest(HWY_SSE4 | HWY_SCALAR | HWY_EMU128);
      const bool hadLanes = reference::ordered::runsOnAvx2();
      const std::vector<double> alone = figuresOf(testCase, profile);
      hwy::SetSupportedTargetsForTest(0);
      CAPTURE(op->name, testCase.family, profile.name(), seed);
      CHECK((!hadLanes && std::ranges::equal(inFours, alone, isSame)));
    }
  }
}

}  // namespace ulpine

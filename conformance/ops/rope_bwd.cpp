#include "conformance/bounds/activations.h"
#include "conformance/bounds/rotation.h"
#include "conformance/cases/rotary.h"
#include "conformance/catalogue/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto dx = subject.values("dx");
  const auto back = reference::math::ropeBwd(subject.values("dy"), subject.values("freqs"),
                                             std::vector<double>(dx.size()), ropeShapeOf(subject));
  const auto terms = estimateRotation(subject, back, Pairs::adjacent, profile);
  return eachElement(dx.size(),
                     [&](std::size_t i) { return estimateAddedInParts(dx[i], terms[i], profile); });
}

const Registration ropeBwd(rotary({
    .name = "rope_bwd",
    .result = "dx + the inverse of rope's rotation of dy",
    .operands = {input("dy", rotaryExtents()), frequencies(), updated("dx", rotaryExtents())},
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

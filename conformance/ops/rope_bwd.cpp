#include "conformance/cases/rotary.h"
#include "conformance/oracle/rotation.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto dx = subject.values("dx");
  const auto back = reference::math::ropeBwd(subject.values("dy"), subject.values("freqs"),
                                             std::vector<double>(dx.size()), ropeShapeOf(subject));
  return only(estimateRotation(subject, back, Pairs::adjacent, profile, dx));
}

const Registration ropeBwd(rotary({
    .name = "rope_bwd",
    .result = "dx + the inverse of rope's rotation of dy",
    .operands = {input("dy", rotaryExtents()), frequencies(), updated("dx", rotaryExtents())},
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

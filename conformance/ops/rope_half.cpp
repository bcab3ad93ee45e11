#include "conformance/cases/rotary.h"
#include "conformance/oracle/rotation.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto y =
      reference::math::ropeHalf(subject.values("x"), subject.values("freqs"), ropeShapeOf(subject));
  return only(estimateRotation(subject, y, Pairs::halves, profile));
}

const Registration ropeHalf(rotary({
    .name = "rope_half",
    .result = "each pair (j, j + dim/2) of a head, rotated by (position + offset)·freqs[j]",
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

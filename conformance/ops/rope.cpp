#include "conformance/cases/rotary.h"
#include "conformance/oracle/rotation.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto y =
      reference::math::rope(subject.values("x"), subject.values("freqs"), ropeShapeOf(subject));
  return only(estimateRotation(subject, y, Pairs::adjacent, profile));
}

const Registration rope(rotary({
    .name = "rope",
    .result = "each pair (2j, 2j + 1) of a head, rotated by (position + offset)·freqs[j]",
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

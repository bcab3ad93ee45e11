#include "conformance/ops/forms.h"
#include "reference/math/arithmetic.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x"), y = subject.values("y");
  return eachElement(x.size(), [&](std::size_t i) {
    return roundedOnce(reference::math::accum(x[i], y[i]), profile);
  });
}

const Registration accum(elementwise({
    .name = "accum",
    .result = "y + x",
    .operands = {input("x", {"n"}), updated("y", {"n"})},
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y + x|.",
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

#include "conformance/ops/forms.h"
#include "reference/math/arithmetic.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto a = subject.values("a"), b = subject.values("b");
  return eachElement(a.size(), [&](std::size_t i) {
    return roundedOnce(reference::math::mul(a[i], b[i]), profile);
  });
}

const Registration mul(elementwise({
    .name = "mul",
    .result = "a·b",
    .operands = {input("a", {"n"}), input("b", {"n"}), output("y", {"n"})},
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine

#include "reference/math/add_bias.h"
#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto y = reference::math::addBias(subject.values("x"), subject.values("bias"));
  return eachElement(y.size(), [&](std::size_t i) { return roundedOnce(y[i], profile); });
}

const Registration addBias(rowwise({
    .name = "add_bias",
    .result = "x + bias in each row",
    .operands = {input("x", {"rows", "cols"}), input("bias", {"cols"}),
                 output("y", {"rows", "cols"})},
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = expect,
    .families = generalFamilies(),
}));

}  // namespace
}  // namespace ulpine

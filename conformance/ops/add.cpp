#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto a = subject.values("a"), b = subject.values("b");
  return eachElement(a.size(), [&](std::size_t i) { return roundedOnce(a[i] + b[i], profile); });
}

void fillCancelling(Draft& draft) {
  fillWide(draft);
  const auto a = draft["a"], b = draft["b"];
  for (std::size_t i = 0; i < a.size(); ++i) b[i] = -a[i] * (1 + 0x1p-7 * draft.random.bell());
}

const Registration add(elementwise({
    .name = "add",
    .result = "a + b",
    .operands = {input("a", {"n"}), input("b", {"n"}), output("y", {"n"})},
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = expect,
    .families = {{"cancelling", fillCancelling}},
}));

}  // namespace
}  // namespace ulpine

#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/weights.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  return eachRow(subject, [&](std::size_t, std::span<const double> x, std::span<Estimate> y) {
    Weights(x, profile).estimate(y);
  });
}

const Registration softmax(rowwise({
    .name = "softmax",
    .result = "eˣ / Σeˣ in each row",
    .operands = {input("x", {"rows", "cols"}), output("y", {"rows", "cols"})},
    .domain = "−∞ is allowed, and gives 0, if the row has a finite entry.",
    .bound = softmaxBound,
    .derivation = softmaxDerivation,
    .expect = expect,
    .families = logitFamilies() + maskFamilies(),
}));

}  // namespace
}  // namespace ulpine

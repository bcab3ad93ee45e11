#include "reference/math/log_softmax.h"

#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/log_weights.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const bool withTypical = subject.inputs == Inputs::independent;
  return eachRow(subject, [&](std::size_t, std::span<const double> x, std::span<Estimate> y) {
    const auto truth = reference::math::logSoftmax(x, x.size());
    const LogWeights row(x, profile, withTypical);
    for (std::size_t j = 0; j < x.size(); ++j) {
      y[j] = x[j] == -infinity ? Estimate{truth[j], 0}
                               : Estimate{truth[j], row.error(j), 1 + row.magnitude(j),
                                          withTypical ? row.typicalError(j) : 0};
    }
  });
}

const Registration logSoftmax(rowwise({
    .name = "log_softmax",
    .result = "x − log Σeˣ in each row",
    .operands = {input("x", {"rows", "cols"}), output("y", {"rows", "cols"})},
    .domain = "−∞ is allowed, and stays −∞, if the row has a finite entry.",
    .bound = "10n + 20 ULP of 1 + |x| + |m| + L",
    .derivation =
        R"(With m the row's maximum and L = log Σexp(x − m), y = x − m − L. By softmax's derivation the sum's
logarithm is off by at most Σⱼpⱼ·expm1(aⱼ) + 10nu, and taking it adds 4 ULP of L. The longest honest
way on is in base 2, as (x·log₂e − (m·log₂e + log₂Σ))·ln 2. That rounds once each at |x|, |m| and
|m| + L, and four times at |y|: the two constants, the difference and the last product. So

    H = Σⱼpⱼ·expm1(aⱼ) + u(10n + 9L + |x| + 2|m| + 4|y|).

The bound is absolute: where one entry dwarfs the rest, its y is near 0 and the sum has rounded the
others away. Typically the sum's errors, which a row shares, are independent of an element's own:

    σ = √((u(√n + 4L + Σⱼpⱼ·√(dⱼ² + 16)) + Σ{pⱼ : pⱼ < u})² + u²(|x| + |m| + L + |y|)²).)",
    .expect = expect,
    .families = logitFamilies() + maskFamilies(),
}));

}  // namespace
}  // namespace ulpine

#include "reference/math/l2_norm.h"

#include "conformance/cases/l2_families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/norms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x");
  const std::size_t cols = subject.size("cols");
  const double eps = subject.scalar("eps");
  const auto y = reference::math::l2Norm(x, cols, eps);
  return {estimateNormalised(x, y, cols, Divisor::floored, eps, profile)};
}

const Registration l2Norm(rowwise({
    .name = "l2_norm",
    .result = "x / max(‖x‖, eps) in each row",
    .operands = {input("x", {"rows", "cols"}), output("y", {"rows", "cols"})},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-6}},
    .bound = l2Bound,
    .derivation = l2Derivation,
    .expect = expect,
    .families = l2Families(),
}));

}  // namespace
}  // namespace ulpine

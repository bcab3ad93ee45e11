#include "conformance/cases/l2_families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/norms.h"
#include "reference/math/l2_norm.h"
#include "reference/math/pytorch_l2_norm.h"

namespace ulpine {
namespace {

namespace math = reference::math;

/// A row is one head, so it is repeated once for each head that it is expanded to.
Expectation expectPytorchBits(const Case& subject, const Profile& profile) {
  const Tensor x = subject.floats("x");
  const std::size_t cols = subject.size("cols");
  const std::size_t repeats = profile.expandedHeads == 0 ? 1 : profile.expandedHeads;
  const auto eps = float(subject.scalar("eps"));
  const auto y = subject.call.type == Type::f32
                     ? math::pytorchL2NormF32(x.view<float>(), cols, eps)
                     : math::pytorchL2NormBf16(x.view<float>(), cols, eps, repeats);
  return eachElement(y.size(), [&](std::size_t at) { return Estimate{y[at], 0}; });
}

Expectation expect(const Case& subject, const Profile& profile) {
  if (profile.base == Profile::Base::pytorch && subject.call.type != Type::f16) {
    return expectPytorchBits(subject, profile);
  }
  const auto x = subject.values("x");
  const std::size_t cols = subject.size("cols");
  const double eps = subject.scalar("eps");
  const auto y = math::l2NormRsqrt(x, cols, eps);
  return {estimateNormalised(x, y, cols, Divisor::shifted, eps, profile)};
}

const Registration l2NormRsqrt(rowwise({
    .name = "l2_norm_rsqrt",
    .result = "x / √(‖x‖² + eps) in each row; under the pytorch profile, PyTorch's own bits in f32 "
              "and bf16",
    .operands = {input("x", {"rows", "cols"}), output("y", {"rows", "cols"})},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-6}},
    .bound = l2Bound,
    .derivation = l2Derivation,
    .expect = expect,
    .families = l2Families(),
}));

}  // namespace
}  // namespace ulpine

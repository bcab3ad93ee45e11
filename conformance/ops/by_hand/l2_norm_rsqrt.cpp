// Under the pytorch profile, l2_norm_rsqrt asks for the bits of a recipe, and not for the true
// value.
#include "conformance/ops/catalogue.h"
#include "reference/math/pytorch_l2_norm.h"

namespace ulpine {
namespace {

bool asksForBits(const Case& testCase, const Profile& profile) {
  return profile.base == Profile::Base::pytorch && testCase.call.type != Type::f16;
}

/// A row is one head, so it is repeated once for each head that it is expanded to.
std::optional<Expectation> expectPytorchBits(const Case& testCase, const Profile& profile) {
  if (!asksForBits(testCase, profile)) return std::nullopt;
  const Tensor x = testCase["x"].as(Type::f32);
  const std::size_t cols = testCase.size("cols"),
                    repeats = profile.expandedHeads == 0 ? 1 : profile.expandedHeads;
  const auto eps = float(testCase.scalar("eps"));
  const auto y = testCase.call.type == Type::f32
                     ? reference::math::pytorchL2NormF32(x.view<float>(), cols, eps)
                     : reference::math::pytorchL2NormBf16(x.view<float>(), cols, eps, repeats);
  std::vector<Estimate> exact;
  exact.reserve(y.size());
  for (const float value : y) exact.push_back({value, 0});
  return only(std::move(exact));
}

}  // namespace

const ByHand l2NormRsqrtByHand{
    .expect = expectPytorchBits, .exact = [](const Case& testCase, const Profile& profile) {
      return asksForBits(testCase, profile) ? std::optional(ExactOutputs(1)) : std::nullopt;
    }};

}  // namespace ulpine

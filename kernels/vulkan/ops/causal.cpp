#include "kernels/vulkan/ops/causal.h"

namespace ulpine::kernels::vulkan {
namespace {

/// The two products have many items, so a team pays only when the sum is long.
constexpr Size termsPerLane = 128;

}  // namespace

void CausalSteps::step(Dispatch dispatch) const {
  dispatch.items *= queries.count * heads;
  dispatch.iterations = ceilDivide(dispatch.iterations, dispatch.lanes);
  dispatch.parameters = {queries.first + 1, keys, heads, dim};
  plan.dispatch(dispatch);
}

void CausalSteps::scores(const Tensor& q, const Tensor& k, const Tensor& s) const {
  step({.shader = "masked_scores",
        .items = ceilDivide(keys, 4),
        .lanes = teamSize(dim, termsPerLane),
        .iterations = dim,
        .tensors = {q, k, s}});
}

void CausalSteps::softmax(const Tensor& s, const Tensor& p) const {
  step({.shader = "causal_softmax",
        .items = 1,
        .lanes = teamSize(keys),
        .iterations = 3 * keys,
        .tensors = {s, p}});
}

void CausalSteps::mix(const Tensor& p, const Tensor& v, const Tensor& y) const {
  step({.shader = "causal_matmul",
        .items = ceilDivide(dim, 4),
        .lanes = teamSize(keys, termsPerLane),
        .iterations = keys,
        .tensors = {p, v, y}});
}

}  // namespace ulpine::kernels::vulkan

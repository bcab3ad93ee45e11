#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/causal.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [t, heads, dim] = plan.sizes<3>();
  const Tensor q = plan.operand({t, heads, dim}), k = plan.operand({t, heads, dim});
  const Tensor s = plan.operand({t, heads, t});
  for (const Slab slab : plan.slabs(t, {q, s})) {
    const CausalSteps steps{.plan = plan, .queries = slab, .keys = t, .heads = heads, .dim = dim};
    steps.scores(q.rows(slab), k, s.rows(slab));
  }
}

const Registration op({.name = "masked_scores", .sizes = 3, .scalars = 1, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/causal.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [t, heads, dim] = plan.sizes<3>();
  const Tensor p = plan.operand({t, heads, t});
  const Tensor v = plan.operand({t, heads, dim}), y = plan.operand({t, heads, dim});
  for (const Slab slab : plan.slabs(t, {p, y})) {
    const CausalSteps steps{.plan = plan, .queries = slab, .keys = t, .heads = heads, .dim = dim};
    steps.mix(p.rows(slab), v, y.rows(slab));
  }
}

const Registration op({.name = "causal_matmul", .sizes = 3, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

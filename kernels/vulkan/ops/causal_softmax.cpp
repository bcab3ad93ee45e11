#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/causal.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [t, heads] = plan.sizes<2>();
  const Tensor s = plan.operand({t, heads, t}), p = plan.operand({t, heads, t});
  for (const Slab slab : plan.slabs(t, {s, p})) {
    const CausalSteps steps{.plan = plan, .queries = slab, .keys = t, .heads = heads};
    steps.softmax(s.rows(slab), p.rows(slab));
  }
}

const Registration op({.name = "causal_softmax", .sizes = 2, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/causal.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [t, past, heads, kvHeads, dim] = plan.sizes<5>();
  const Size keys = past + t;
  const Tensor q = plan.operand({t, heads, dim});
  const Tensor k = plan.operand({keys, kvHeads, dim}), v = plan.operand({keys, kvHeads, dim});
  const Tensor y = plan.operand({t, heads, dim});
  Plan::requireValid(heads % kvHeads == 0, "kv_heads must divide heads");

  // Scores exist for one slab of queries at a time, so memory does not grow with t².
  const Size queryBytes = heads * keys * wordBytes, scratchBytes = Size{16} << 20;
  const auto slabs = plan.slabs(
      t, {q, y}, smaller(plan.rowsPerBinding(queryBytes), ceilDivide(scratchBytes, queryBytes)));
  const Tensor s = plan.scratch({slabs[0].count, heads, keys}, wordBytes);
  const Tensor p = plan.scratch({slabs[0].count, heads, keys}, wordBytes);
  for (const Slab slab : slabs) {
    const CausalSteps steps{plan, slab, past, keys, heads, kvHeads, dim, /*f32Scores=*/true};
    steps.scores(q.rows(slab), k, s);
    steps.softmax(s, p);
    steps.mix(p, v, y.rows(slab));
  }
}

const Registration op({.name = "attention", .sizes = 5, .scalars = 1, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/ops/rope.h"

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {

void planRope(Plan& plan) {
  const auto [batch, t, heads, dim, offset] = plan.sizes<5>();
  Plan::requireValid(dim % 2 == 0, "dim must be even");
  Plan::requireSupported(t + offset <= Size{1} << 24, "positions past 2^24 are not exact in f32");
  const Tensor x = plan.operand({batch * t, heads, dim});
  const Tensor freqs = plan.operand({dim / 2}, wordBytes);
  const Tensor y = plan.operand({batch * t, heads, dim});
  for (const Slab slab : plan.slabs(batch * t, {x, y})) {
    plan.dispatch({.items = slab.count * heads * dim / 2,
                   .tensors = {x.rows(slab), freqs, y.rows(slab)},
                   .parameters = {slab.first % t, t, heads, dim, offset}});
  }
}

namespace {

const Registration op(
    {.name = "rope", .sizes = 5, .claim = {.batchInvariant = true}, .plan = planRope});

}  // namespace
}  // namespace ulpine::kernels::vulkan

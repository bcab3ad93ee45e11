#include <algorithm>

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

/// Of attention.comp's loops in one block of keys, those of its reduction and their ends.
constexpr Size otherIterations = 16;

void plan(Plan& plan) {
  const auto [t, past, heads, kvHeads, dim] = plan.sizes<5>();
  const Size keys = past + t;
  const Tensor q = plan.operand({t, heads, dim});
  const Tensor k = plan.operand({keys, kvHeads, dim}), v = plan.operand({keys, kvHeads, dim});
  const Tensor y = plan.operand({t, heads, dim});
  Plan::requireValid(heads % kvHeads == 0, "kv_heads must divide heads");

  const Size width = teamSize(dim, 4), lanes = std::max(width, teamSize(keys));
  const Size teamsOfAQuery = heads * ceilDivide(dim, 4 * width);
  const Size blockKeys = 4 * lanes, blockIterations = dim + width + otherIterations;
  // There is one dispatch, unless the keys are past a binding or the longest loop.
  const auto keySlabs =
      plan.slabs(keys, {k, v}, std::max<Size>(loopBudget / blockIterations, 1) * blockKeys);
  const Size carriedWords = keySlabs.size() > 1 ? teamsOfAQuery * (4 * width + 2) : 0;
  const auto querySlabs = plan.slabs(t, {q, y}, plan.rowsPerBinding(carriedWords * wordBytes));
  const Tensor carried =
      carriedWords > 0 ? plan.scratch({querySlabs[0].count, carriedWords}, wordBytes) : Tensor{};
  for (const Slab queries : querySlabs) {
    for (const Slab slab : keySlabs) {
      plan.dispatch(
          {.items = queries.count * teamsOfAQuery,
           .lanes = lanes,
           .iterations = ceilDivide(slab.count, blockKeys) * blockIterations,
           .tensors = {q.rows(queries), k.rows(slab), v.rows(slab), y.rows(queries), carried},
           .parameters = {past + queries.first + 1, slab.first, slab.count, heads, kvHeads, dim,
                          width, slab.first + slab.count < keys}});
    }
  }
}

const Registration op({.name = "attention", .sizes = 5, .scalars = 1, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

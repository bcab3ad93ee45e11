#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  const Tensor dy = plan.operand({rows, cols}), dbias = plan.operand({cols});
  const Size lanes = smaller(teamSize(rows), 16);
  const auto slabs = plan.slabs(rows, {dy}, lanes * loopBudget);
  const Tensor partial = slabs.size() > 1 ? plan.scratch({cols}, wordBytes) : Tensor{};
  for (const Slab slab : slabs) {
    const bool carriesIn = slab.first > 0, carriesOut = slab.first + slab.count < rows;
    plan.dispatch({.items = cols,
                   .lanes = lanes,
                   .tensors = {dy.rows(slab), dbias, partial},
                   .parameters = {slab.count, cols, carriesIn, carriesOut}});
  }
}

const Registration op({.name = "add_bias_bwd", .sizes = 2, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

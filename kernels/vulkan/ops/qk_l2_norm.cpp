#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, qHeads, kHeads, dim] = plan.sizes<4>();
  plan.perRow({plan.operand({rows * qHeads, dim})});
  plan.perRow({plan.operand({rows * kHeads, dim})});
}

const Registration op({.name = "qk_l2_norm",
                       .sizes = 4,
                       .scalars = 1,
                       .claim = {.batchInvariant = true},
                       .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

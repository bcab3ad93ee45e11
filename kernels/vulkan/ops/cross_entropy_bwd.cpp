#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  const Tensor x = plan.operand({rows, cols}), labels = plan.operand({rows}, wordBytes);
  const Tensor dx = plan.operand({rows, cols});
  plan.perRow({x, labels, dx});
}

const Registration op(
    {.name = "cross_entropy_bwd", .sizes = 2, .claim = {.batchInvariant = true}, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

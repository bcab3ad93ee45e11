#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  const Tensor x = plan.operand({rows, cols});
  const Tensor gain = plan.operand({cols}), bias = plan.operand({cols});
  const Tensor y = plan.operand({rows, cols});
  plan.perRow({x, gain.broadcast(), bias.broadcast(), y});
}

const Registration op({.name = "layer_norm",
                       .sizes = 2,
                       .scalars = 1,
                       .claim = {.batchInvariant = true},
                       .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

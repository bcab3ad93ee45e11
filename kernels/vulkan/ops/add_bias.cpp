#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  const Tensor x = plan.operand({rows, cols}), bias = plan.operand({cols});
  const Tensor y = plan.operand({rows, cols});
  plan.perElement({x, bias.broadcast(), y}, {cols});
}

const Registration op({.name = "add_bias",
                       .sizes = 2,
                       .claim = {.batchInvariant = true, .maxUlp = 0.5},
                       .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [n] = plan.sizes<1>();
  const Tensor x = plan.operand({1, n}), index = plan.operand({1}, wordBytes);
  plan.perRow({x, index});
}

const Registration op({.name = "argmax", .sizes = 1, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [n] = plan.sizes<1>();
  const Tensor x = plan.operand({n}), s = plan.operand({1}), y = plan.operand({n});
  plan.perElement({x, s.broadcast(), y});
}

const Registration op(
    {.name = "axpy", .sizes = 1, .claim = {.batchInvariant = true}, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

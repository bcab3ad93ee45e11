#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/gemm.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [m, k, n] = plan.sizes<3>();
  planProduct(plan, {.a = plan.operand({m, k}),
                     .b = plan.operand({k, n}),
                     .bias = plan.operand({n}),
                     .y = plan.operand({m, n})});
}

const Registration op({.name = "linear", .sizes = 3, .isProduct = true, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

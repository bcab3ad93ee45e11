#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/top_k.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [n, k] = plan.sizes<2>();
  const Tensor x = plan.operand({n});
  const Tensor state = plan.operand({2}, wordBytes), token = plan.operand({1}, wordBytes);
  const Tensor top = plan.scratch({k == 0 ? 1 : smaller(k, n)});
  planTopK(plan, x, top);
  plan.dispatch({.items = 1,
                 .lanes = groupSize,
                 .iterations = 2 * ceilDivide(n, groupSize),
                 .tensors = {x, top, state, token},
                 .parameters = {n, top.elements}});
}

const Registration op({.name = "sample_top_k", .sizes = 2, .scalars = 1, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

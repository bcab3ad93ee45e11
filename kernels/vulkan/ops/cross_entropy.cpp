#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  const Tensor x = plan.operand({rows, cols}), labels = plan.operand({rows}, wordBytes);
  const Tensor loss = plan.operand({1}), rowLosses = plan.scratch({rows}, wordBytes);
  plan.perRow({x, labels, rowLosses, {}});
  plan.dispatch({.variant = 1,
                 .items = 1,
                 .lanes = groupSize,
                 .iterations = ceilDivide(rows, groupSize),
                 .tensors = {{}, {}, rowLosses, loss},
                 .parameters = {rows}});
}

const Registration op({.name = "cross_entropy", .sizes = 2, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

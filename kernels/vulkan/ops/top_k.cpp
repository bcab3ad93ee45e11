#include "kernels/vulkan/ops/top_k.h"

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {

void planTopK(Plan& plan, const Tensor& x, const Tensor& y) {
  const Size k = y.elements;
  const Tensor spares[] = {plan.scratch({x.elements}), plan.scratch({x.elements})};
  Tensor from = x;
  Size count = x.elements, run = 1;
  for (Size pass = 0; count > 2 * run; ++pass) {
    const Size kept = smaller(2 * run, k);
    plan.dispatch({.shader = "top_k",
                   .items = count,
                   .tensors = {from, spares[pass % 2]},
                   .parameters = {count, run, kept}});
    from = spares[pass % 2];
    count = count / (2 * run) * kept + smaller(count % (2 * run), kept);
    run = kept;
  }
  plan.dispatch({.shader = "top_k",
                 .items = count < k ? k : count,
                 .tensors = {from, y},
                 .parameters = {count, run, k}});
}

namespace {

void plan(Plan& plan) {
  const auto [n, k] = plan.sizes<2>();
  const Tensor x = plan.operand({n}), y = plan.operand({k});
  planTopK(plan, x, y);
}

const Registration op({.name = "top_k", .sizes = 2, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

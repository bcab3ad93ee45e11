#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

void plan(Plan& plan) {
  const auto [t, vocab, cols] = plan.sizes<3>();
  const Tensor tokens = plan.operand({t}, wordBytes), wte = plan.operand({vocab, cols});
  const Tensor wpe = plan.operand({t, cols}), y = plan.operand({t, cols});
  for (const Slab rows : plan.slabs(t, {tokens, wpe, y})) {
    for (const Slab table : plan.slabs(vocab, {wte})) {
      plan.dispatch({.items = rows.count * cols,
                     .tensors = {tokens.rows(rows), wte.rows(table), wpe.rows(rows), y.rows(rows)},
                     .parameters = {cols, table.first, table.count}});
    }
  }
}

const Registration op(
    {.name = "embed", .sizes = 3, .claim = {.batchInvariant = true, .maxUlp = 0.5}, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

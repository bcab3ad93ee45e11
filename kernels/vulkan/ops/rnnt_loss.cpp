#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

constexpr Size cellBytes = 40;  // The shader's Cell.
enum Variant : uint32_t { normalise, sweep, differentiate };

void planSequences(Plan& plan, Size sequences, const std::vector<Tensor>& tensors) {
  const auto [batch, t, u, vocab] = plan.sizes<4>();
  Dispatch perCell{.variant = normalise,
                   .items = sequences * t * (u + 1),
                   .lanes = teamSize(vocab),
                   .iterations = 2 * ceilDivide(vocab, teamSize(vocab)),
                   .tensors = tensors,
                   .parameters = {t, u, vocab}};
  plan.dispatch(perCell);

  const Size longestDiagonal = smaller(t, u + 1), lanes = teamSize(longestDiagonal, 1);
  const Size iterationsPerDiagonal = ceilDivide(longestDiagonal, lanes) + 2;
  for (const Slab diagonals : plan.slabs(t + u, {}, loopBudget / iterationsPerDiagonal)) {
    plan.dispatch({.variant = sweep,
                   .items = 2 * sequences,
                   .lanes = lanes,
                   .tensors = tensors,
                   .parameters = {t, u, vocab, diagonals.first, diagonals.count}});
  }

  perCell.variant = differentiate;
  plan.dispatch(perCell);
}

void plan(Plan& plan) {
  const auto [batch, t, u, vocab] = plan.sizes<4>();
  const Tensor x = plan.operand({batch, t, u + 1, vocab});
  const Tensor labels = plan.optionalOperand({batch, u}, wordBytes);
  const Tensor tLen = plan.operand({batch}, wordBytes), uLen = plan.operand({batch}, wordBytes);
  const Tensor loss = plan.operand({batch}), dx = plan.operand({batch, t, u + 1, vocab});
  const auto slabs = plan.slabs(batch, {x}, plan.rowsPerBinding(t * (u + 1) * cellBytes));
  const Tensor cells = plan.scratch({slabs[0].count, t, u + 1}, cellBytes);
  for (const Slab slab : slabs) {
    planSequences(plan, slab.count,
                  {x.rows(slab), labels.rows(slab), tLen.rows(slab), uLen.rows(slab),
                   loss.rows(slab), dx.rows(slab), cells});
  }
}

const Registration op(
    {.name = "rnnt_loss", .sizes = 4, .claim = {.batchInvariant = true}, .plan = plan});

}  // namespace
}  // namespace ulpine::kernels::vulkan

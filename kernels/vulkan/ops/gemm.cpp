#include "kernels/vulkan/ops/gemm.h"

namespace ulpine::kernels::vulkan {
namespace {

/// gemm.comp loops at most 19 times for each 16 of k, and the others less.
constexpr Size deepestSlab = loopBudget / 2;
/// Up to here, reading b once for each row costs less than staging mostly empty tiles.
constexpr Size mostGemvRows = 4;
/// Enough workgroups to keep a large GPU busy, and the part of k that is worth one.
constexpr Size busyGroups = 384, spanStep = 64;

/// How gemm.comp covers a product.
struct Tiling {
  uint32_t quads;  ///< Its QUADS.
  Size spanDepth;

  Size tiles(Size m, Size n) const {
    return ceilDivide(m, Size{32} * quads) * ceilDivide(n, Size{64} * quads);
  }
};

/// A CPU driver loads lane by lane, so it wants the most arithmetic for each load. A GPU wants many
/// workgroups, which a small y gives only if k is cut into spans.
Tiling tilingOf(const Plan& plan, Size m, Size k, Size n, bool inOneSlab) {
  if (plan.limits().onCpu || plan.limits().matrixSide != 0) return {2, k};
  const Size steps = ceilDivide(k, spanStep);
  Tiling tiling{2, k};
  if (m <= 32 || tiling.tiles(m, n) * steps < 2 * busyGroups) tiling.quads = 1;
  if (!inOneSlab) return tiling;
  const Size spans =
      smaller(ceilDivide(busyGroups, tiling.tiles(m, n)), plan.rowsPerBinding(m * n * wordBytes));
  tiling.spanDepth = ceilDivide(steps, spans) * spanStep;
  return tiling;
}

/// Strips pay on a CPU driver once they are mostly full.
Dispatch byTile(const Plan& plan, const Tiling& tiling, Size m, Size n, Size spans) {
  constexpr Size stripRows = 32, stripColumns = 6 * groupSize;  // As in gemm_strips.comp.
  constexpr Size cooperativeTile = 64;                          // As in gemm_cooperative.comp.
  if (const uint32_t side = plan.limits().matrixSide; side != 0) {
    return {.shader = "gemm_cooperative",
            .variant = side,
            .items = ceilDivide(m, cooperativeTile) * ceilDivide(n, cooperativeTile),
            .lanes = groupSize};
  }
  const bool onCpu = plan.limits().onCpu;
  if (onCpu && 4 * m >= 3 * stripRows && 4 * n >= 3 * stripColumns) {
    return {.shader = "gemm_strips",
            .items = ceilDivide(m, stripRows) * ceilDivide(n, stripColumns),
            .lanes = groupSize};
  }
  return {.shader = "gemm",
          .variant = tiling.quads + (onCpu ? 8 : 0),
          .items = tiling.tiles(m, n) * spans,
          .lanes = groupSize};
}

/// Down the columns of b, 16 lanes leave 8 teams side by side, which read 128 bytes together.
Dispatch byRow(Slab rows, Slab depth, Slab columns, bool transposed) {
  return {.shader = "gemv",
          .items = rows.count * ceilDivide(columns.count, 4),
          .lanes = smaller(teamSize(depth.count, 32), transposed ? 32 : 16)};
}

}  // namespace

void planProduct(Plan& plan, const Product& product) {
  const auto [m, k, n] = plan.sizes<3>();
  const auto& [a, b, bias, y, transposed] = product;
  const auto depths = plan.slabs(k, {transposed ? Tensor{} : b}, deepestSlab);
  const auto columnSlabs = plan.slabs(n, {transposed ? b : Tensor{}});
  const bool carries = depths.size() > 1;
  const auto rowSlabs = plan.slabs(m, {a, y}, carries ? plan.rowsPerBinding(n * wordBytes) : m);
  const bool inOneSlab = depths.size() * columnSlabs.size() * rowSlabs.size() == 1 &&
                         m * n * wordBytes <= plan.limits().bindingBytes;
  const Tiling tiling = tilingOf(plan, m, k, n, inOneSlab);
  const Size spans = m <= mostGemvRows ? 1 : ceilDivide(k, tiling.spanDepth);
  const Tensor partial =
      carries || spans > 1 ? plan.scratch({spans * rowSlabs[0].count, n}, wordBytes) : Tensor{};
  const Size bDepthStride = transposed ? 1 : n, bColumnStride = transposed ? k : 1;

  for (const Slab rows : rowSlabs) {
    for (const Slab columns : columnSlabs) {
      for (const Slab depth : depths) {
        const auto dispatch = [&](Dispatch step, bool carriesOut) {
          step.tensors = {product.a.rows(rows).skip(depth.first),
                          product.transposed ? product.b.rows(columns).skip(depth.first)
                                             : product.b.rows(depth),
                          product.bias, product.y.rows(rows).skip(columns.first), partial};
          step.parameters = {rows.count,
                             depth.count,
                             columns.count,
                             product.a.rowElements,
                             bDepthStride,
                             bColumnStride,
                             product.y.rowElements,
                             depth.first > 0,
                             carriesOut,
                             product.bias.elements > 0,
                             tiling.spanDepth};
          plan.dispatch(step);
        };
        dispatch(m <= mostGemvRows ? byRow(rows, depth, columns, transposed)
                                   : byTile(plan, tiling, rows.count, columns.count, spans),
                 spans > 1 || depth.first + depth.count < k);
        if (spans > 1) dispatch({.shader = "gemm_spans", .items = m * n}, false);
      }
    }
  }
}

}  // namespace ulpine::kernels::vulkan

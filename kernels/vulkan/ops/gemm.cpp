#include "kernels/vulkan/ops/gemm.h"

namespace ulpine::kernels::vulkan {
namespace {

constexpr Size tileRows = 64, tileColumns = 128;  // As in gemm.comp.
/// gemm.comp loops 30 times for each 16 of k, and gemv.comp less.
constexpr Size deepestSlab = loopBudget / 2;
/// Up to here, reading b once for each row costs less than staging mostly empty tiles.
constexpr Size mostGemvRows = 4;

Dispatch tiled(Slab rows, Slab columns) {
  return {.shader = "gemm",
          .items = ceilDivide(rows.count, tileRows) * ceilDivide(columns.count, tileColumns),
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
  const Tensor partial = carries ? plan.scratch({rowSlabs[0].count, n}, wordBytes) : Tensor{};

  for (const Slab rows : rowSlabs) {
    for (const Slab columns : columnSlabs) {
      for (const Slab depth : depths) {
        Dispatch slab =
            m <= mostGemvRows ? byRow(rows, depth, columns, transposed) : tiled(rows, columns);
        slab.tensors = {a.rows(rows).skip(depth.first),
                        transposed ? b.rows(columns).skip(depth.first) : b.rows(depth), bias,
                        y.rows(rows).skip(columns.first), partial};
        const Size bDepthStride = transposed ? 1 : n, bColumnStride = transposed ? k : 1;
        const bool carriesIn = depth.first > 0, carriesOut = depth.first + depth.count < k;
        slab.parameters = {
            rows.count,    depth.count, columns.count, k,          bDepthStride,
            bColumnStride, n,           carriesIn,     carriesOut, bias.elements > 0};
        plan.dispatch(slab);
      }
    }
  }
}

}  // namespace ulpine::kernels::vulkan

// The register tile at the heart of matrix products and of attention.
#pragma once

#include "kernels/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// A tile's accumulators fill three quarters of the registers: 12 of 16, or 24 of 32.
inline constexpr Size tileRows = 6;
inline constexpr Size tileVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

/// A panel is a dense matrix of floats, [any, panelWidth].
inline constexpr Size panelWidth = tileVectors * lanes;

/// Element (r, p) is `data[r * rowStride + p * depthStride]`.
struct Strided {
  const float* data;
  Size rowStride, depthStride;
};

/// The lanes of a panel's vector `v` that lie beyond `column`.
HWY_INLINE auto beyond(Size column, Size v) {
  return hn::RebindMask(
      f32, hn::Iota(i32, std::int32_t(v * lanes)) > hn::Set(i32, std::int32_t(column)));
}

/// Memory that a tile fetches as it goes, `step` floats for each term, for the tiles that follow.
struct Lookahead {
  const float* data = nullptr;
  Size step = 0;
};

enum class Terms {
  all,
  /// All, while fetching a `Lookahead` into the L2 cache.
  streamed,
  /// Term p goes only into the columns beyond p. The others skip it, even if it is NaN.
  beyondDiagonal
};

template <Size rows, Terms terms>
HWY_NOINLINE void multiplyTile(Strided a, const float* b, float* c, Size depth, Size diagonal,
                               Lookahead ahead) {
  Vec sums[rows][tileVectors];
#pragma GCC unroll 8
  for (Size r = 0; r < rows; ++r) {
#pragma GCC unroll 8
    for (Size v = 0; v < tileVectors; ++v) {
      sums[r][v] = load(c + r * panelWidth + v * lanes);
    }
  }
#pragma GCC unroll 2
  for (Size p = 0; p < depth; ++p) {
    if constexpr (terms == Terms::streamed) __builtin_prefetch(ahead.data + p * ahead.step, 0, 2);
#pragma GCC unroll 8
    for (Size r = 0; r < rows; ++r) {
      const Vec factor = splat(a.data[r * a.rowStride + p * a.depthStride]);
#pragma GCC unroll 8
      for (Size v = 0; v < tileVectors; ++v) {
        const Vec sum = hn::MulAdd(factor, load(b + p * panelWidth + v * lanes), sums[r][v]);
        if constexpr (terms != Terms::beyondDiagonal) {
          sums[r][v] = sum;
        } else {
          sums[r][v] = hn::IfThenElse(beyond(diagonal + p, v), sum, sums[r][v]);
        }
      }
    }
  }
#pragma GCC unroll 8
  for (Size r = 0; r < rows; ++r) {
#pragma GCC unroll 8
    for (Size v = 0; v < tileVectors; ++v) {
      store(sums[r][v], c + r * panelWidth + v * lanes);
    }
  }
}

/// c[rows, panelWidth] += a[rows, depth]·b[depth, panelWidth]. Each sum runs upwards in depth.
/// With `beyondDiagonal`, term p counts as term `diagonal` + p.
template <Terms terms = Terms::all, Size height = tileRows>
void multiplyPanel(Strided a, const float* b, float* c, Size rows, Size depth, Size diagonal = 0,
                   Lookahead ahead = {}) {
  for (; rows >= height; rows -= height) {
    multiplyTile<height, terms>(a, b, c, depth, diagonal, ahead);
    a.data += height * a.rowStride;
    c += height * panelWidth;
  }
  if constexpr (height > 1) {
    constexpr Size next = height > 2 ? height - 2 : 1;
    if (rows > 0) multiplyPanel<terms, next>(a, b, c, rows, depth, diagonal, ahead);
  }
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

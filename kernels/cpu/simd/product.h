// y[m,n] = a[m,k]·b + bias. Every sum starts at zero, runs upwards in k and takes the bias last, so
// a row has the same bits in a batch as alone, packed or not, on any number of threads.
#pragma once

#include <optional>

#include "kernels/cpu/simd/packing.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// A core reads memory fastest as a few long runs side by side: on Zen 3, four give 1.7 times as
/// much as one.
inline constexpr Size streams = 4;

struct Product {
  Input a;
  Factor b;
  std::optional<Input> bias;
  Output y;
  Size rows;
};

/// Writes rows of `y` from their sums, over one span of columns.
class RowFinisher {
 public:
  RowFinisher(const Product& product, Span columns)
      : writer(product.y), rowLength(product.b.columns), columns(columns) {
    if (product.bias) {
      loadRow(product.bias->from(columns.first), bias.reserve(columns.count), columns.count);
    } else {
      std::fill_n(bias.reserve(columns.count), columns.count, 0.0f);
    }
  }

  /// `part` counts from the span's first column.
  HWY_INLINE void finish(Size row, Span part, const float* sums) {
    writer.write(row * rowLength + columns.first + part.first, part.count, [&](float* y) HWY_ATTR {
      addRows(sums, bias.data() + part.first, y, part.count);
    });
  }

 private:
  Writer writer;
  Floats bias;
  Size rowLength;
  Span columns;
};

/// The width, a multiple of `unit` of about `widest` at most, that cuts `total` into equal pieces
/// whose number is a multiple of `ways`.
inline Size evenWidth(Size total, Size widest, Size unit, Size ways) {
  const Size pieces = ceilDivide(total, widest * ways) * ways;
  return ceilDivide(total, pieces * unit) * unit;
}

/// A band of `a`, of so many rows and this depth, stays in the L2 cache with two panels of `b`: 300
/// KiB in all, or 780 KiB with AVX-512, whose CPUs have more.
inline constexpr Size bandRows = panelWidth > 16 ? 132 : 66, blockDepth = 768;

/// A band as floats. An f32 matrix is read where it lies. Valid until this thread's next call.
inline Strided bandOf(const Product& product, Span rows, Span depths) {
  const Size k = product.b.depth;
  const Input a = product.a.from(rows.first * k + depths.first);
  if (a.type == Type::f32) return {static_cast<const float*>(a.data), k, 1};
  static thread_local Floats scratch;
  const Size stride = depths.count + 16;  // No power of two, which would crowd a few cache sets.
  scratch.reserve(rows.count * stride);
  for (Size r = 0; r < rows.count; ++r) {
    loadRow(a.from(r * k), scratch.data() + r * stride, depths.count);
  }
  return {scratch.data(), stride, 1};
}

/// Passes every panel of `b` over one band. Each tile fetches its share of the next panel, and is
/// written out as soon as it is whole, so that no pass waits for memory with nothing to compute.
/// Between blocks of depths the tiles are parked in `parked`, as [panel, row, panelWidth].
inline void multiplyBand(const Product& product, Span rows, Span depths, Size width, PanelBlock b,
                         float* parked, RowFinisher& finisher) {
  const Strided a = bandOf(product, rows, depths);
  const Size tiles = ceilDivide(rows.count, tileRows), step = ceilDivide(panelWidth, tiles);
  const bool first = depths.first == 0, last = depths.end() == product.b.depth;
  for (Size j = 0; j < ceilDivide(width, panelWidth); ++j, b.data += b.stride) {
    for (Size i = 0; i < tiles; ++i) {
      const Span tile = Span::piece(i, tileRows, rows.count);
      float* sums = first && last ? parked : parked + (j * rows.count + tile.first) * panelWidth;
      if (first) std::fill_n(sums, tile.count * panelWidth, 0.0f);
      const Size fetched = std::min(i * step, panelWidth - step) * depths.count;
      multiplyPanel<Terms::streamed>({a.data + tile.first * a.rowStride, a.rowStride, 1}, b.data,
                                     sums, tile.count, depths.count, 0,
                                     {b.data + b.stride + fetched, step});
      if (!last) continue;
      for (Size r = 0; r < tile.count; ++r) {
        finisher.finish(rows.first + tile.first + r, Span::piece(j, panelWidth, width),
                        sums + r * panelWidth);
      }
    }
  }
}

inline void multiplyBlock(const Product& product, const Panels& panels, Span rows, Span columns) {
  static thread_local Floats scratch;
  const Size k = product.b.depth, width = Panels::padded(columns.count);
  const Size depth = evenWidth(k, blockDepth, 1, 1), height = evenWidth(rows.count, bandRows, 2, 1);
  float* parked = scratch.reserve(rows.count * width);
  RowFinisher finisher(product, columns);
  for (Size i = 0; i < ceilDivide(k, depth); ++i) {
    const Span depths = Span::piece(i, depth, k);
    const PanelBlock b = panels.block(depths, columns);
    for (Size r = 0; r < rows.count; r += height) {
      multiplyBand(product, {rows.first + r, std::min(height, rows.count - r)}, depths,
                   columns.count, b, parked + r * width, finisher);
    }
  }
}

inline void multiplyByBlocks(const Product& product) {
  constexpr Size mostRows = 264, mostColumns = 768;
  const Size m = product.rows, k = product.b.depth, n = product.b.columns;
  const Size height = evenWidth(m, mostRows, 2, 1), down = ceilDivide(m, height);
  const Size width = evenWidth(n, mostColumns, panelWidth, ceilDivide(threadCount(), down));
  const Panels panels(product.b);
  const Size cost = height * width * ceilDivide(k, lanes);
  parallelFor(down * ceilDivide(n, width), cost, [&](Size first, Size last) HWY_ATTR {
    for (Size i = first; i < last; ++i) {
      multiplyBlock(product, panels, Span::piece(i % down, height, m),
                    Span::piece(i / down, width, n));
    }
  });
}

/// sums[count * panelWidth] = a·b for `count` panels.
template <Size count>
void multiplyRowByPanels(const float* a, PanelBlock b, Size depth, float* sums) {
  constexpr Size vectors = count * tileVectors;
  Vec running[vectors];
#pragma GCC unroll 16
  for (Vec& sum : running) sum = hn::Zero(f32);
  for (Size p = 0; p < depth; ++p, b.data += panelWidth) {
#pragma GCC unroll 16
    for (Size v = 0; v < vectors; ++v) {
      const float* from = b.data + v / tileVectors * b.stride + v % tileVectors * lanes;
      running[v] = hn::MulAdd(splat(a[p]), load(from), running[v]);
    }
  }
#pragma GCC unroll 16
  for (Size v = 0; v < vectors; ++v) store(running[v], sums + v * lanes);
}

inline void multiplyRowByBlock(const float* a, PanelBlock b, Size depth, Size panels, float* sums) {
  Size j = 0;
  for (; j + streams <= panels; j += streams) {
    multiplyRowByPanels<streams>(a, b.from(j), depth, sums + j * panelWidth);
  }
  for (; j < panels; ++j) multiplyRowByPanels<1>(a, b.from(j), depth, sums + j * panelWidth);
}

/// sums += a·b over some columns, four rows of `b` at a time.
inline void addRowMultiples(const float* a, const Factor& b, Span columns, float* sums) {
  Reader b0(b.elements), b1(b.elements), b2(b.elements), b3(b.elements);
  const auto row = [&](Reader& reader, Size p) HWY_ATTR {
    return reader.read(p * b.columns + columns.first, columns.count);
  };
  Size p = 0;
  for (; p + 4 <= b.depth; p += 4) {
    const Vec a0 = splat(a[p]), a1 = splat(a[p + 1]), a2 = splat(a[p + 2]), a3 = splat(a[p + 3]);
    const auto add = [&](Vec sum, Vec x0, Vec x1, Vec x2, Vec x3) HWY_ATTR {
      return hn::MulAdd(a3, x3, hn::MulAdd(a2, x2, hn::MulAdd(a1, x1, hn::MulAdd(a0, x0, sum))));
    };
    transform(columns.count, add, sums, sums, row(b0, p), row(b1, p + 1), row(b2, p + 2),
              row(b3, p + 3));
  }
  for (; p < b.depth; ++p) addMultiple(row(b0, p), a[p], sums, columns.count);
}

/// Decoding: one row uses each weight once, so its speed is that of reading them. Constant f32
/// weights are read packed, in long runs. Others are read where they lie, as few bytes as they are.
inline void multiplyOneRow(const Product& product) {
  constexpr Size mostColumns = 2048;
  const Factor& b = product.b;
  const Size k = b.depth, n = b.columns;
  const Size width = evenWidth(n, mostColumns, panelWidth, threadCount());
  const bool packed = b.elements.packed != nullptr && b.elements.type == Type::f32;
  const PanelBlock panels = packed ? Panels(b).block({0, k}, {0, n}) : PanelBlock{};
  Reader reader(product.a);
  const float* a = reader.read(0, k);
  parallelFor(ceilDivide(n, width), k * width, [&](Size first, Size last) HWY_ATTR {
    Floats scratch;
    float* sums = scratch.reserve(width);
    for (Size i = first; i < last; ++i) {
      const Span columns = Span::piece(i, width, n);
      if (packed) {
        multiplyRowByBlock(a, {panels.data + columns.first * k, panels.stride}, k,
                           ceilDivide(columns.count, panelWidth), sums);
      } else {
        std::fill_n(sums, width, 0.0f);
        addRowMultiples(a, b, columns, sums);
      }
      RowFinisher(product, columns).finish(0, {0, columns.count}, sums);
    }
  });
}

inline void multiply(const Product& product) {
  if (product.rows == 1 && !product.b.transposed) return multiplyOneRow(product);
  multiplyByBlocks(product);
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

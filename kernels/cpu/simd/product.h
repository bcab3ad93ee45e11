// y[m,n] = a[m,k]·b + bias. Every sum starts at zero, runs upwards in k and takes the bias last, so
// a row has the same bits in a batch as alone, packed or not, on any number of threads.
#pragma once

#include <optional>

#include "kernels/cpu/simd/packing.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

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

  /// The sums come `panelWidth` at a time, `stride` floats apart.
  void finish(Size row, const float* sums, Size stride) {
    writer.write(row * rowLength + columns.first, columns.count, [&](float* y) HWY_ATTR {
      for (Size j = 0; j < columns.count; j += panelWidth, sums += stride) {
        addRows(sums, bias.data() + j, y + j, std::min(panelWidth, columns.count - j));
      }
    });
  }

 private:
  Writer writer;
  Floats bias;
  Size rowLength;
  Span columns;
};

/// As `multiplyPanel`, while fetching the panel that follows `b` in memory, a share for each tile.
inline void multiplyAndFetchNext(Strided a, const float* b, float* c, Size rows, Size depth) {
  constexpr Size cacheLine = 16;
  constexpr int intoL2 = 2;  // In L1 it would push out the panel in use.
  const Size panelSize = depth * panelWidth;
  const Size share = ceilDivide(panelSize, ceilDivide(rows, tileRows));
  for (Size r = 0, fetched = 0; r < rows; r += tileRows) {
    const Size end = std::min(fetched + share, panelSize);
    for (; fetched < end; fetched += cacheLine)
      __builtin_prefetch(b + panelSize + fetched, 0, intoL2);
    multiplyPanel({a.data + r * a.rowStride, a.rowStride, 1}, b, c + r * panelWidth,
                  std::min(tileRows, rows - r), depth);
  }
}

inline void multiplyBlock(const Product& product, const Panels& panels, Span rows, Span columns) {
  constexpr Size stride = blockDepth + 16;  // No power of two, which would crowd a few cache sets.
  static thread_local Floats aScratch, sumScratch;
  const Size k = product.b.depth, width = Panels::padded(columns.count);
  float* a = aScratch.reserve(rows.count * stride);
  float* sums = sumScratch.reserve(rows.count * width);  // [panel, row, panelWidth]
  std::fill_n(sums, rows.count * width, 0.0f);

  for (Size i = 0; i < ceilDivide(k, blockDepth); ++i) {
    const Span depths = Span::piece(i, blockDepth, k);
    for (Size r = 0; r < rows.count; ++r) {
      loadRow(product.a.from((rows.first + r) * k + depths.first), a + r * stride, depths.count);
    }
    const float* b = panels.block(depths, columns);
    for (Size j = 0; j < width; j += panelWidth) {
      multiplyAndFetchNext({a, stride, 1}, b + j * depths.count, sums + j * rows.count, rows.count,
                           depths.count);
    }
  }
  RowFinisher finisher(product, columns);
  for (Size r = 0; r < rows.count; ++r) {
    finisher.finish(rows.first + r, sums + r * panelWidth, rows.count * panelWidth);
  }
}

/// The width, a multiple of `unit` of about `widest` at most, that cuts `total` into equal pieces
/// whose number is a multiple of `ways`.
inline Size evenWidth(Size total, Size widest, Size unit, Size ways) {
  const Size pieces = ceilDivide(total, widest * ways) * ways;
  return ceilDivide(total, pieces * unit) * unit;
}

inline void multiplyByBlocks(const Product& product) {
  // A block of `a` and the block of sums share the L2 cache.
  constexpr Size mostRows = 144, mostColumns = 384;
  const Size m = product.rows, k = product.b.depth, n = product.b.columns;
  const Size height = evenWidth(m, mostRows, tileRows, 1), down = ceilDivide(m, height);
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

/// Decoding: one row uses each weight once, so the weights are read where they lie.
inline void multiplyOneRow(const Product& product) {
  constexpr Size mostColumns = 2048;
  const Size k = product.b.depth, n = product.b.columns;
  const Size width = evenWidth(n, mostColumns, panelWidth, threadCount());
  Reader reader(product.a);
  const float* a = reader.read(0, k);
  parallelFor(ceilDivide(n, width), k * width, [&](Size first, Size last) HWY_ATTR {
    Floats sums;
    for (Size i = first; i < last; ++i) {
      const Span columns = Span::piece(i, width, n);
      std::fill_n(sums.reserve(width), width, 0.0f);
      addRowMultiples(a, product.b, columns, sums.data());
      RowFinisher(product, columns).finish(0, sums.data(), panelWidth);
    }
  });
}

inline void multiply(const Product& product) {
  if (product.rows == 1 && !product.b.transposed) return multiplyOneRow(product);
  multiplyByBlocks(product);
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

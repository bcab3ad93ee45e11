// The right-hand matrix of a product, laid out as the panels that tiles read.
#pragma once

#include "kernels/cpu/simd/storage.h"
#include "kernels/cpu/simd/tile.h"
#include "kernels/cpu/threads.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// A [depth, columns] matrix, stored as such or as its transpose.
struct Factor {
  Input elements;
  Size depth, columns;
  bool transposed;
};

inline void packColumns(const Factor& b, Span depths, Span columns, float* panels) {
  Reader reader(b.elements);
  for (Size j = 0; j < columns.count; ++j) {
    const float* from = reader.read((columns.first + j) * b.depth + depths.first, depths.count);
    float* to = panels + j / panelWidth * panelWidth * depths.count + j % panelWidth;
    for (Size p = 0; p < depths.count; ++p) to[p * panelWidth] = from[p];
  }
}

/// Takes a few rows at a time. The panels lie a power of two apart, so the pieces of a single row
/// would all land in one cache set.
inline void packRows(const Factor& b, Span depths, Span columns, float* panels) {
  constexpr Size group = 8;
  for (Size first = 0; first < depths.count; first += group) {
    for (Size j = 0; j < columns.count; j += panelWidth) {
      for (Size p = first; p < std::min(first + group, depths.count); ++p) {
        loadRow(b.elements.from((depths.first + p) * b.columns + columns.first + j),
                panels + j * depths.count + p * panelWidth,
                std::min(panelWidth, columns.count - j));
      }
    }
  }
}

/// Writes a block of `b` as consecutive panels of `depths.count` rows, padded with zero columns.
inline void packBlock(const Factor& b, Span depths, Span columns, float* panels) {
  const Size panelSize = depths.count * panelWidth;
  if (columns.count % panelWidth != 0) {
    std::fill_n(panels + columns.count / panelWidth * panelSize, panelSize, 0.0f);
  }
  (b.transposed ? packColumns : packRows)(b, depths, columns, panels);
}

/// Panel j of a block starts at `data + j * stride`.
struct PanelBlock {
  const float* data;
  Size stride;

  PanelBlock from(Size panel) const { return {data + panel * stride, stride}; }
};

/// A constant matrix is packed once, as panels of its whole depth.
class Panels {
 public:
  explicit Panels(const Factor& b) : b(b) {
    if (b.elements.packed == nullptr) return;
    PackedMatrices& cache = *b.elements.packed;
    const std::tuple key(b.elements.data, b.elements.type, b.depth, b.columns, b.transposed);
    if (!cache.contains(key)) cache.emplace(key, packWhole());
    whole = cache.at(key).data();
  }

  /// `columns` starts a panel. Valid until this thread's next call.
  PanelBlock block(Span depths, Span columns) const {
    if (whole != nullptr) {
      return {whole + columns.first * b.depth + depths.first * panelWidth, b.depth * panelWidth};
    }
    static thread_local Floats scratch;
    packBlock(b, depths, columns, scratch.reserve(depths.count * padded(columns.count)));
    return {scratch.data(), depths.count * panelWidth};
  }

  static Size padded(Size columns) { return ceilDivide(columns, panelWidth) * panelWidth; }

 private:
  Floats packWhole() const {
    constexpr Size width = 256;
    Floats packed;
    packed.reserve(b.depth * padded(b.columns));
    parallelFor(ceilDivide(b.columns, width), b.depth * width, [&](Size first, Size last) HWY_ATTR {
      for (Size j = first; j < last; ++j) {
        const Span columns = Span::piece(j, width, b.columns);
        packBlock(b, {0, b.depth}, columns, packed.data() + columns.first * b.depth);
      }
    });
    return packed;
  }

  Factor b;
  const float* whole = nullptr;
};

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// The threaded loops that elementwise and row ops are written in.
#pragma once

#include "kernels/cpu/simd/storage.h"
#include "kernels/cpu/threads.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// Calls `body(piece, count, y, x...)` with floats for each piece of `width` of the `n` elements.
inline void forEachPiece(Size n, Size width, auto body, Output y, const auto&... x) {
  const auto visit = [&](Size first, Size last, auto&&... readers) HWY_ATTR {
    Writer writer(y);
    for (Size piece = first; piece < last; ++piece) {
      const Size start = piece * width, count = std::min(width, n - start);
      writer.write(start, count, [&](float* to) HWY_ATTR {
        body(piece, count, to, readers.read(start, count)...);
      });
    }
  };
  parallelFor(ceilDivide(n, width), width * (1 + sizeof...(x)),
              [&](Size first, Size last) HWY_ATTR { visit(first, last, Reader(x)...); });
}

/// y[i] = f(x[i]...) for i < n, a vector at a time. An accumulating op passes `y.input()`.
inline void map(Size n, auto f, Output y, const auto&... x) {
  constexpr Size width = 1024;  // The converted pieces of every operand stay in the L1 cache.
  const auto body = [f](Size, Size count, float* to, auto... from) HWY_ATTR {
    transform(count, f, to, from...);
  };
  forEachPiece(n, width, body, y, x...);
}

/// Calls `body(row, y, x...)` with each row of the tensors, which are all [rows, cols].
inline void forEachRow(Size rows, Size cols, auto body, Output y, const auto&... x) {
  const auto wholeRow = [&](Size row, Size, auto... floats) HWY_ATTR {
    body(row, floats...);
  };
  forEachPiece(rows * cols, cols, wholeRow, y, x...);
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

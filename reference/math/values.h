// What the oracles of whole rows and tensors take and give. Tensors are dense and row-major.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "reference/spec/prelude.h"

namespace ulpine::reference::math {

using Values = std::span<const double>;
using Integers = std::span<const std::int32_t>;

inline double dot(Values a, Values b) {
  return sum(a.size(), [&](Index i) { return a[i] * b[i]; });
}

/// The `Array`s that `ofRow(row, r)` gives for the rows of x[rows, cols], one after another.
Array mapRows(Values x, std::size_t cols, auto ofRow) {
  Array y;
  y.reserve(x.size());
  for (std::size_t r = 0; r * cols < x.size(); ++r) {
    const Array row = ofRow(x.subspan(r * cols, cols), r);
    y.insert(y.end(), row.begin(), row.end());
  }
  return y;
}

}  // namespace ulpine::reference::math

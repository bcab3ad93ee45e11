// What the ops on a causal square [t, heads, t] share.
#pragma once

#include <algorithm>

#include "conformance/cases/draft.h"

namespace ulpine {

/// Poisons the first operand where j > i. Families aim at the end of a row, so each row is first
/// rotated to bring its end onto the diagonal.
inline void poisonAboveDiagonal(Draft& draft) {
  const std::size_t heads = draft.size("heads");
  const double poison = draft.poison();
  const auto rows = draft.rows();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t visible = row / heads + 1;
    std::rotate(rows[row].begin(), rows[row].end() - std::ptrdiff_t(visible), rows[row].end());
    std::ranges::fill(rows[row].subspan(visible), poison);
  }
}

/// For the sizes t, heads, dim.
inline double causalArithmetic(const Sizes& s) {
  return double(s[0]) * double(s[0]) * double(s[1]) * double(s[2]);
}

}  // namespace ulpine

#include "reference/math/l2_norm.h"

#include <algorithm>
#include <cmath>

namespace ulpine::reference::math {

namespace {

Array divided(Values row, double divisor) {
  return build(row.size(), [&](Index c) { return row[c] / divisor; });
}

}  // namespace

Array l2Norm(Values x, std::size_t cols, double eps) {
  return mapRows(x, cols, [&](Values row, Index) {
    return divided(row, std::max(std::sqrt(dot(row, row)), eps));
  });
}

Array l2NormRsqrt(Values x, std::size_t cols, double eps) {
  return mapRows(x, cols,
                 [&](Values row, Index) { return divided(row, std::sqrt(dot(row, row) + eps)); });
}

Array l2NormBwd(Values x, Values dy, std::size_t cols, double eps) {
  return mapRows(x, cols, [&](Values row, Index r) {
    const Values d = dy.subspan(r * cols, cols);
    const double squares = dot(row, row), norm = std::sqrt(squares), along = dot(row, d);
    if (norm <= eps) return divided(d, eps);
    // Dividing last gives an exact 0 for an f32 row with one non-zero element.
    return build(cols,
                 [&](Index c) { return (d[c] * squares - row[c] * along) / (squares * norm); });
  });
}

}  // namespace ulpine::reference::math

// rms_norm.
#pragma once

#include <cmath>

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// x·gain / √(mean x² + eps) for each row of x[rows, cols], with gain[cols].
inline Array rmsNorm(Values x, Values gain, double eps) {
  return mapRows(x, gain.size(), [&](Values row, Index) {
    const double rms = std::sqrt(dot(row, row) / double(row.size()) + eps);
    return build(row.size(), [&](Index c) { return row[c] * gain[c] / rms; });
  });
}

}  // namespace ulpine::reference::math

// add_bias and add_bias_bwd.
#pragma once

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// x[rows, cols] + bias[cols].
inline Array addBias(Values x, Values bias) {
  return build(x.size(), [&](Index e) { return x[e] + bias[e % bias.size()]; });
}

/// dbias[cols] + the column sums of dy[rows, cols].
inline Array addBiasBwd(Values dy, Values dbias) {
  const Index cols = dbias.size();
  return build(cols, [&](Index c) {
    return dbias[c] + sum(dy.size() / cols, [&](Index r) { return dy[r * cols + c]; });
  });
}

}  // namespace ulpine::reference::math

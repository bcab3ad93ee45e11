#include "reference/math/rope.h"

#include "reference/math/trigonometry.h"

namespace ulpine::reference::math {

namespace {

/// Pair j is the elements j·`stride` and j·`stride` + `gap` of a head. `direction` is ±1.
Array rotate(Values x, Values freqs, RopeShape shape, Index stride, Index gap, double direction) {
  const Index dim = 2 * freqs.size(), width = shape.heads * dim;
  return mapRows(x, width, [&](Values row, Index r) {
    Array y(width);
    for (Index j = 0; j < freqs.size(); ++j) {
      const auto [s, c] = sinCos(direction * double(r % shape.t + shape.offset) * freqs[j]);
      for (Index e = j * stride; e < width; e += dim) {
        y[e] = row[e] * c - row[e + gap] * s;
        y[e + gap] = row[e] * s + row[e + gap] * c;
      }
    }
    return y;
  });
}

}  // namespace

Array rope(Values x, Values freqs, RopeShape shape) { return rotate(x, freqs, shape, 2, 1, 1); }

Array ropeHalf(Values x, Values freqs, RopeShape shape) {
  return rotate(x, freqs, shape, 1, freqs.size(), 1);
}

Array ropeBwd(Values dy, Values freqs, Values dx, RopeShape shape) {
  const Array back = rotate(dy, freqs, shape, 2, 1, -1);
  return build(dx.size(), [&](Index e) { return dx[e] + back[e]; });
}

}  // namespace ulpine::reference::math

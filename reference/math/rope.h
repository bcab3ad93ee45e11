// rope, rope_half and rope_bwd.
#pragma once

#include "reference/math/values.h"

namespace ulpine::reference::math {

/// Of x[batch, t, heads, dim], whose first position is `offset`. The batch follows from the length
/// of x, and dim is twice the number of frequencies.
struct RopeShape {
  std::size_t t, heads, offset;
};

/// Rotates the pair (2j, 2j + 1) of every head by (position + offset)·freqs[j]. That angle is exact
/// for f32 frequencies and positions below 2²⁹.
Array rope(Values x, Values freqs, RopeShape shape);

/// The same for the pair (j, j + dim/2).
Array ropeHalf(Values x, Values freqs, RopeShape shape);

/// dx + the inverse of `rope` on dy.
Array ropeBwd(Values dy, Values freqs, Values dx, RopeShape shape);

}  // namespace ulpine::reference::math

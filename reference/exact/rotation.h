// Rotary position embeddings.
#pragma once

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

/// Of x[batch, t, heads, dim], whose first position is `offset`.
struct RotaryShape {
  Index t, heads, dim, offset;
};

/// Pair j of a head is (2j, 2j + 1), or (j, j + dim/2).
enum class Pairing { adjacent, halves };

/// Turns pair j of each head by position·freqs[j].
Values rotate(const Values& x, const Values& freqs, RotaryShape shape, Pairing pairing);

}  // namespace ulpine::reference::exact

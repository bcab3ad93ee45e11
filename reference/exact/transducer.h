// The transducer loss (Graves 2012) of one sequence, with blank = 0.
#pragma once

#include <cstdint>
#include <span>

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

using Integers = std::span<const std::int32_t>;

struct Transduction {
  Real loss;
  /// Shaped like x, and 0 past the lengths.
  Values gradient;
};

/// x is [t, width, vocab]. Only its first `frames` frames are read, and in each of them only the
/// first labels.size() + 1 nodes.
Transduction transduce(const Values& x, Index width, Index vocab, Index frames, Integers labels);

}  // namespace ulpine::reference::exact

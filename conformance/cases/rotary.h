// The form that rope, rope_half and rope_bwd share.
#pragma once

#include "conformance/cases/op.h"

namespace ulpine {

/// Gives `op` the sizes batch, t, heads, dim and offset, and a rotation's families, landmarks and
/// bound. With no operands it gets x, freqs and y.
Op rotary(Op op);

/// The extents of the tensors that rotate.
inline std::vector<std::string> rotaryExtents() { return {"batch", "t", "heads", "dim"}; }
inline Operand frequencies() { return input("freqs", {"dim/2"}, Type::f32); }

}  // namespace ulpine

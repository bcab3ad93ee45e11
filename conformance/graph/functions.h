// The functions and constants that expressions may name.
#pragma once

#include "conformance/graph/syntax.h"

namespace ulpine {

/// Turns a call, whose arguments are resolved, into operations or a reduction. A function such as
/// silu becomes its definition. Throws InputError, with the nearest name.
void resolveCall(Syntax& call, const Text& text);

/// Turns the name pi, inf or any into a number. False for any other.
bool resolveConstant(Syntax& name);

}  // namespace ulpine

// The functions of one element, from their definitions.
#pragma once

#include "reference/exact/exact.h"

namespace ulpine::reference::exact {

Real sigmoid(const Real& x);
Real silu(const Real& x);
Real relu2(const Real& x);
Real softcap(const Real& x, const Real& cap);

/// 2√(2/π)·(x + 0.044715x³), with the constants' true values.
Real geluArgument(const Real& x);
/// The tanh form, as x·sigmoid(geluArgument x): 1 + tanh z would lose even these bits in the tail.
Real gelu(const Real& x);

/// Φ(x)
Real normalCdf(const Real& x);
Real geluErf(const Real& x);

}  // namespace ulpine::reference::exact

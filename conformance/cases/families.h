// Input families that several ops share. Each aims at a whole kind of fault.
#pragma once

#include "conformance/cases/draft.h"

namespace ulpine {

/// Sets every input to independent values of mean 0 and variance 1.
void fillBell(Draft& draft);
/// Sets every input to either sign and any magnitude of the domain.
void fillWide(Draft& draft);
/// Sets every input to ±1, ±2 or ±3, so that sums are exact.
void fillSmallIntegers(Draft& draft);

/// For any op: one scale, every scale, one sign, constants, ramps, zeros, the domain's edges.
Families generalFamilies();

/// For a function of each element of the first operand: the whole curve, the places where formulas
/// overflow or switch, and, as notes, values outside the domain.
Families elementwiseFamilies();

/// For a sum of products whose left multiplicand is the first operand, summed along its last axis:
/// exact integers, and sparse probes of precision.
Families productFamilies();

/// For an op that normalises each row of its first operand: one dominant element, large means, rows
/// of very different scales and, if the op has an `eps`, rows whose size is near it.
Families normFamilies();

/// For an op that exponentiates each row of its first operand: few live entries, large offsets, a
/// maximum that keeps rising.
Families logitFamilies();
/// The same, where −∞ is in the domain. Every row keeps a finite entry.
Families maskFamilies();

/// For an op that compares elements: ties, near ties, and the best in telling places.
Families rankFamilies();

}  // namespace ulpine

// Input families. Each aims at a whole kind of fault, and goes where the op's nodes ask for it.
#pragma once

#include "conformance/cases/draft.h"

namespace ulpine {

/// Those for each hazard that the op has, and the general ones.
Families familiesOf(const Op& op);

// general.cpp
/// Sets every input to independent values of mean 0 and variance 1.
void fillBell(Draft& draft);
/// Sets every input to either sign and any magnitude of the domain.
void fillWide(Draft& draft);
/// Sets every input to ±1, ±2 or ±3, so that sums are exact.
void fillSmallIntegers(Draft& draft);
/// For any op: one scale, every scale, one sign, constants, ramps, zeros, the domain's edges.
Families generalFamilies();

// sums.cpp: exact integers, sparse probes of precision, and terms that cancel.
Families termFamilies(const Op& op);
Families opposedFamilies();

// codes.cpp: for an op that reads blocks.
Families codeFamilies(const Op& op);
/// The names of two of those: one whose sums are exact, and one whose results are single weights.
inline constexpr const char *wholeCodes = "whole-number codes", *singleCodes = "single codes";

// curves.cpp: the whole curve, the places where formulas overflow or switch, each side of a
// threshold and, as notes, values outside the domain.
Families curveFamilies(const Op& op);
Families thresholdFamilies();
/// For scalars, and tensors of one element, that invite a shortcut.
Families factorFamilies(const Op& op);

// rows.cpp
/// Every input of unit scale, and then `shape` applied to each row that the hazard aims at.
Family byRow(Hazard hazard, std::string name, void (*shape)(Draft&, Row),
             Inputs inputs = Inputs::any);
void rescale(Row row, double scale, double offset = 0);
Family plantedNan(Hazard hazard);
Families logitFamilies();
/// For rows whose range starts at −∞. Every row keeps a finite entry.
Families maskFamilies(const Op& op, Hazard hazard);
Families rankFamilies(const Op& op);
Families chainFamilies();

// norms.cpp
/// The scalar that could be an eps, if any.
std::optional<std::size_t> epsScalarOf(const Op& op);
Families normFamilies(const Op& op);

// scores.cpp: the hazards of logits, where those are products of queries and keys.
Families scoreFamilies();

// angles.cpp
Families angleFamilies();
/// Gives `family` frequencies: a model's, or any, in no order.
Family withFrequencies(Family family);

// labels.cpp
/// The integer operand that picks one entry of each row of logits, if there is one.
std::optional<std::size_t> labelsOf(const Op& op);
/// Families whose few costly rows show one that is lost.
Families labelFamilies(const Op& op);
/// For a row of logits: the likeliest class, the least likely, the last, or another.
void chooseLabels(Draft& draft, double ignored);

// examples.cpp
/// For an op that has examples: those, and others of their scale.
Families exampleFamilies(const Op& op);
/// For one that has incoming gradients: zeros, rows of unequal weight, and repeats along an axis.
Families gradientFamilies(const Op& op);

// indices.cpp
/// Fills each integer operand that is not done.
void drawIntegers(Draft& draft);
/// One below 0, from `low` up: not only the two that libraries use for "none", unless the
/// formula tests an integer for being `low` itself, as with PyTorch's ignore_index.
double negativeIndex(Draft& draft, double low);
/// Puts poison in each floating element that the formula does not read, in a small case.
void poisonUnread(Draft& draft);

}  // namespace ulpine

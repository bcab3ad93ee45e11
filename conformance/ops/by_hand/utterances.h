// Inputs for the transducer loss.
#pragma once

#include "conformance/cases/families/families.h"

namespace ulpine {

/// Each sets the lengths and labels as well as the logits, and poisons all past the lengths.
Families utteranceFamilies(const Op& op);

}  // namespace ulpine

// Inputs for the ops that take logits x[rows, cols] and labels[rows].
#pragma once

#include "conformance/cases/families.h"

namespace ulpine {

/// `logitFamilies` with labels, and families whose few costly rows show one that is lost.
Families labelledFamilies();

bool labelsInRange(const Case& subject);

inline constexpr std::string_view labelsDomain =
    "Every label is below cols. Any negative label marks its row as ignored.";

}  // namespace ulpine

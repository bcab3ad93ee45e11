// Inputs for the ops that divide a row by its Euclidean norm.
#pragma once

#include "conformance/cases/families.h"

namespace ulpine {

/// `normFamilies`, and rows of a few terms, and rows whose norm is just beside a threshold.
Families l2Families();

}  // namespace ulpine

// A sweep's figures and plots, for people.
#pragma once

#include <string>
#include <vector>

#include "conformance/judge/sweep/record.h"

namespace ulpine {

/// Rows of a name and a finding, as plain text. None if `result` has no sweep.
std::vector<std::pair<std::string, std::string>> sweepFigures(const Result& result);

/// Error against input, as HTML: once over the whole range, and once where activations mostly lie.
std::string sweepPlots(const Result& result);

}  // namespace ulpine

// The report as JSON. docs/formats.md describes it.
#pragma once

#include <string>

#include "conformance/judge/result.h"

namespace ulpine {

inline constexpr int reportFormat = 1;

std::string toJson(const Report& report);

}  // namespace ulpine

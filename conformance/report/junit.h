// The report as JUnit XML, with one test case for each result.
#pragma once

#include <string>

#include "conformance/judge/result.h"

namespace ulpine {

std::string toJunit(const Report& report);

}  // namespace ulpine

// The report as JUnit XML, with one test case for each result.
#pragma once

#include <string>

#include "conformance/report/report.h"

namespace ulpine {

std::string toJunit(const Report& report);

}  // namespace ulpine

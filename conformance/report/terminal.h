// The report for people.
#pragma once

#include <string>

#include "conformance/report/report.h"

namespace ulpine {

/// The devices, a table of op × backend, each failure, the notes, and a closing line.
std::string toText(const Report& report);

}  // namespace ulpine

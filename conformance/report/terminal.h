// The report for people.
#pragma once

#include <string>
#include <vector>

#include "conformance/judge/result.h"

namespace ulpine {

/// The devices, a table of op × backend, each failure, the notes, and a closing line.
std::string toText(const Report& report);

// Its parts, for the other forms of report.
std::string failureText(const Result& result, const Failure& failure);
/// The largest sizes that all of `results` reached, and the coarsest resolution at any of them.
/// Where they have no reach, their stated bound and nothing.
std::vector<std::string> reachOf(const std::vector<const Result*>& results);
/// Restrictions, notes and what was not run: each once, with all the backends that it is about.
std::string remarks(const Report& report);

}  // namespace ulpine

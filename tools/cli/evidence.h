// What the commands that leave evidence behind have in common.
#pragma once

#include "golden/certificates/certificate.h"
#include "golden/suites/contents.h"
#include "tools/cli/judging.h"

namespace ulpine::cli {

/// The named `suite`, if any, as the flags change it. It keeps its name only if they do not.
Contents contentsOf(const CaseFlags& flags, const std::string& suite);

/// Prints the report and the statement, and gives the exit code.
ExitCode deliver(const JudgingFlags& flags, Certification found);

}  // namespace ulpine::cli

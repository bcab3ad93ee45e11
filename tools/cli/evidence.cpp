#include "tools/cli/evidence.h"

#include <fmt/core.h>

#include <iostream>

#include "conformance/data/errors.h"

namespace ulpine::cli {

Contents contentsOf(const CaseFlags& flags, const std::string& suite) {
  const Contents named = suite.empty() ? Contents() : namedSuite(suite);
  Contents contents{named.name, flags.selection(), flags.seedValue(), flags.effort()};
  if (!flags.ops.empty() || !flags.types.empty() || contents.seed != named.seed ||
      contents.effort != named.effort) {
    contents.name = Contents().name;
  }
  if (flags.ops.empty()) contents.selection.ops = named.selection.ops;
  if (flags.types.empty()) contents.selection.types = named.selection.types;
  return contents;
}

ExitCode deliver(const JudgingFlags& flags, Certification found) {
  if (found.verdict == Verdict::skipped)
    found.report.omissions.push_back(
        {"a certificate", "it takes the whole of a named suite, under today's bounds", true});
  const ExitCode code = flags.deliver(found.report);
  std::cout << found.statement << '\n';
  return code;
}

}  // namespace ulpine::cli

#include "tools/cli/evidence.h"

#include <fmt/core.h>

#include "conformance/errors.h"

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

void requireReportsOutside(const JudgingFlags& flags, const std::filesystem::path& folder) {
  const auto resolved = [](const std::filesystem::path& path) {
    return weakly_canonical(std::filesystem::current_path() / path);
  };
  for (const std::string& file : {flags.jsonFile, flags.junitFile, flags.htmlFile}) {
    if (file.empty() || folder.empty()) continue;
    if (*resolved(file).lexically_relative(resolved(folder)).begin() != "..")
      throw InputError(file + " is inside the certificate, which is sealed: write it elsewhere");
  }
}

ExitCode deliver(const JudgingFlags& flags, Certification found) {
  if (found.verdict == Verdict::skipped)
    found.report.omissions.push_back(
        {"a certificate", "it takes the whole of a named suite, under today's bounds", true});
  const ExitCode code = flags.deliver(found.report);
  fmt::print("{}\n", found.statement);
  return code;
}

}  // namespace ulpine::cli

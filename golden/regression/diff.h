// Accuracy regressions between two reports of the same cases. docs/regression.md has the rules.
#pragma once

#include <filesystem>
#include <string>

namespace ulpine {

struct Comparison {
  /// A kernel fails in the new report, or has lost accuracy.
  bool regressed = false;
  /// The new report did not run something that it was asked to, or that the old one ran.
  bool incomplete = false;
  std::string markdown;
};

/// Throws InputError if a file is not a report, or if the two cannot be compared.
Comparison compareReports(const std::filesystem::path& before, const std::filesystem::path& after);

}  // namespace ulpine

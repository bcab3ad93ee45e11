// Accuracy regressions between two reports of the same cases. docs/regression.md has the rules.
#pragma once

#include <filesystem>
#include <string>

namespace ulpine {

struct Comparison {
  /// A kernel newly fails, or has lost accuracy.
  bool regressed = false;
  /// Cases of the old report are missing from the new one.
  bool newlySkipped = false;
  std::string markdown;
};

/// Throws InputError if a file is not a report, or if the two cannot be compared.
Comparison compareReports(const std::filesystem::path& before, const std::filesystem::path& after);

}  // namespace ulpine

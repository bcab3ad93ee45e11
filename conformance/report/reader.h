// A JSON report, read back.
#pragma once

#include <filesystem>

#include "conformance/judge/result.h"

namespace ulpine {

struct StoredReport {
  std::filesystem::path path;
  /// A shard's report holds all that any form of report shows. Others lack their cases' sizes.
  Report report;
};

/// Throws InputError, naming the file.
StoredReport readReport(const std::filesystem::path& path);

}  // namespace ulpine

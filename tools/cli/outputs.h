// The flags that name something to write. All go through one `Reservation`, before a command runs.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "conformance/data/files/outputs.h"

namespace ulpine::cli {

CLI::Option* declareOutput(CLI::App& app, const std::string& flag, Output::Kind kind,
                           std::string& path, const std::string& description);

void declareFailures(CLI::App& app, std::string& folder);

/// As much of a command line as has been parsed.
struct Places {
  explicit Places(const CLI::App& program);
  std::vector<Output> outputs;
  /// Every other value, since any may name a file.
  std::vector<std::string> inputs;
};

}  // namespace ulpine::cli

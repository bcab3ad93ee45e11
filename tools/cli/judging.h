// The flags and the output that every command that judges has in common.
#pragma once

#include <chrono>

#include "conformance/report/report.h"
#include "conformance/worker/worker.h"
#include "tools/cli/command.h"

namespace ulpine::cli {

struct JudgingFlags {
  std::string profile, jsonFile;
  WorkerOptions worker;

  void declare(CLI::App& app);
  /// Refuses a bad profile or an unwritable report now, before any long work.
  void validate() const;
  /// Prints the report, writes the files asked for, and gives the exit code.
  ExitCode deliver(const Report& report) const;
};

/// Shows progress on standard error: one line that is redrawn on a terminal, and otherwise a new
/// line every few seconds.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& what, double done);

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace ulpine::cli

// The flags and the output that every command that judges has in common.
#pragma once

#include <chrono>

#include "conformance/check/selection.h"
#include "conformance/worker/worker.h"
#include "tools/cli/command.h"

namespace ulpine::cli {

/// Which cases.
struct CaseFlags {
  std::vector<std::string> ops, types;
  std::string seed = std::to_string(defaultSeed);
  bool quick = false, thorough = false;
  std::optional<std::string> model, shard;
  std::string prompt = "The capital of France is";

  void declare(CLI::App& app);
  void declareKernels(CLI::App& app);
  void declareShard(CLI::App& app);
  void declareModel(CLI::App& app);
  Selection selection() const;
  /// With "fresh", another each time.
  std::uint64_t seedValue() const;
  Effort effort() const {
    return quick ? Effort::quick : thorough ? Effort::thorough : Effort::normal;
  }
};

struct JudgingFlags {
  std::string profile, jsonFile, junitFile, htmlFile;
  WorkerOptions worker;
  Oracle oracle = Oracle::binary64;

  void declareOracle(CLI::App& app);
  void declareSettings(CLI::App& app);
  void declareReports(CLI::App& app);
  void declare(CLI::App& app) {
    declareSettings(app);
    declareReports(app);
  }
  /// Whether a report will show each case.
  bool wantsCases() const { return !jsonFile.empty() || !htmlFile.empty(); }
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

/// Runs `body` under the flags' limits, with their profile and a display of progress.
ExitCode withSettings(const JudgingFlags& flags,
                      const std::function<ExitCode(const CheckOptions&)>& body);

}  // namespace ulpine::cli

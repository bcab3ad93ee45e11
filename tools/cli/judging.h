// The flags and the output that every command that judges has in common.
#pragma once

#include "conformance/judge/check/selection.h"
#include "conformance/targets/worker/worker.h"
#include "tools/cli/command.h"
#include "tools/cli/outputs.h"
#include "tools/cli/values.h"

namespace ulpine::cli {

/// Which cases.
struct CaseFlags {
  std::vector<std::string> ops, types;
  std::string seed = std::to_string(defaultSeed);
  bool quick = false, thorough = false;
  std::optional<std::string> model, shard;
  std::string revision;
  std::string prompt = "The capital of France is";

  void declare(CLI::App& app);
  void declareKernels(CLI::App& app);
  void declareShard(CLI::App& app);
  void declareModel(CLI::App& app);
  /// A name may be that of an op that one of `duts` brings.
  Selection selection(std::span<const std::unique_ptr<DeviceUnderTest>> duts = {}) const;
  /// `worker`, told of the ops that the flags define.
  WorkerOptions informing(WorkerOptions worker) const;
  std::uint64_t seedValue() const { return seedNamed(seed); }
  std::string effortName() const { return quick ? "quick" : thorough ? "thorough" : "normal"; }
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
  void declareReports(CLI::App& app, Output::Kind json = Output::Kind::report);
  void declare(CLI::App& app) {
    declareSettings(app);
    declareReports(app);
  }
  /// Whether a report will show each case.
  bool wantsCases() const { return !jsonFile.empty() || !htmlFile.empty(); }
  /// Prints the report, writes the files asked for, and gives the exit code.
  ExitCode deliver(const Report& report) const;
};

/// `worker`, told of `op` if that is not a named one.
void inform(WorkerOptions& worker, const Op& op);

/// Wipes the line of progress from a terminal, so that a result starts on a clean one.
void clearProgress();

/// Runs `body` under the flags' limits, with their profile and a display of progress.
ExitCode withSettings(const JudgingFlags& flags,
                      const std::function<ExitCode(const CheckOptions&)>& body);

}  // namespace ulpine::cli

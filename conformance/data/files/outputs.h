// The one rule for what a command may write, and for what becomes of earlier outputs.
#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

namespace ulpine {

struct Output {
  enum class Kind {
    report,
    mergedReport,  ///< A report that must not take a shard's place.
    junit,
    page,
    comparison,
    findings,
    benchmark,
    logits,
    newFolder,    ///< Absent or empty, and one run's alone.
    replayFolder  ///< Shared by many runs, which only add to it.
  };
  /// "--json", for messages.
  std::string flag;
  Kind kind;
  std::filesystem::path path;
};

/// Holds the places of one command's outputs while it runs.
///
/// A file may replace only an earlier output of its own kind, and never something that the command
/// reads or also writes. Nothing is written into a certificate. The earlier output is removed at
/// once, so that however the command ends, no one can take it for this run's result.
class Reservation {
 public:
  /// `inputs` are the other words of the command line. Throws InputError for the first output that
  /// is refused, having still removed the earlier outputs of the rest.
  Reservation(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

 private:
  class Folder;
  std::list<Folder> folders_;
};

/// Only the removal, for a command that will not run.
void removeEarlier(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);

}  // namespace ulpine

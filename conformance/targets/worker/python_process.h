// A Python program that is part of ulpine, and talks to it over a `Channel`.
#pragma once

#include <optional>
#include <string>

#include "conformance/targets/worker/channel.h"
#include "conformance/targets/worker/memory_file.h"
#include "conformance/targets/worker/process.h"

namespace ulpine {

/// $ULPINE_PYTHON, or else python3.
std::string pythonCommand();

class PythonProcess {
 public:
  /// `program` is source text, which finds its end of the channel under `workerSocket`. Throws
  /// Unavailable.
  explicit PythonProcess(const char* program);

  Channel& channel() { return *channel_; }

  /// Once the channel has broken: as `throwEnd`, with how the process ended, and the last that it
  /// printed.
  [[noreturn]] void throwLastWords();

 private:
  MemoryFile log_;
  std::optional<Channel> channel_;
  std::optional<Process> process_;
};

}  // namespace ulpine
